"""Work that a template would repeat at every request, done once when it is compiled."""

from collections.abc import MutableMapping
from typing import Any

from jinja2 import Environment, nodes
from jinja2.compiler import CodeGenerator, Frame
from jinja2.runtime import new_context
from jinja2.visitor import NodeTransformer

# In one environment, which has one language, these always give the same for the same literal.
_CONSTANT = ("_", "gettext", "static_url")


class _Folder(NodeTransformer):
    def __init__(self, environment: Environment) -> None:
        self._context = new_context(environment, None, {}, globals=environment.globals)

    def visit_Call(self, call: nodes.Call) -> nodes.Node:
        match call:
            case nodes.Call(
                node=nodes.Name(name=name), args=[nodes.Const(value=literal)], kwargs=[]
            ) if name in _CONSTANT and not call.dyn_kwargs:
                value = self._context.call(self._context[name], literal)
                return nodes.Const(value, lineno=call.lineno, environment=call.environment)
        return self.generic_visit(call)


class _FoldingGenerator(CodeGenerator):
    def visit_Template(self, node: nodes.Template, frame: Frame | None = None) -> None:
        super().visit_Template(_Folder(self.environment).visit(node), frame)


class FoldingEnvironment(Environment):
    """Its globals must all be set before the first template is loaded."""

    code_generator_class = _FoldingGenerator

    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        """Jinja's ChainMap is slow to copy, and is copied for each render and each import."""
        return {**self.globals, **(d or {})}
