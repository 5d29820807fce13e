"""Runs the LALR table that Lark makes of a grammar.

Most reductions only hand a value up to the next level of precedence. Lark's own loop makes two
calls for each of those, and takes a third longer to read an answer.
"""

from collections.abc import Callable, Sequence
from inspect import getmembers, ismethod
from types import SimpleNamespace
from typing import Any, NamedTuple

from lark import Lark, Token, UnexpectedToken
from lark.grammar import Rule
from lark.lexer import Lexer

_END = Token("$END", "")


class _Reduction(NamedTuple):
    size: int
    name: str
    build: Callable[[list[Any]], Any] | None


class _NoLexer(Lexer):
    """The tokens are made before the parser starts."""

    def __init__(self, _: object) -> None:
        pass

    def lex(self, made: Any) -> Any:  # type: ignore[override]
        return iter(made)


def _spread(method: Callable[..., Any]) -> Callable[[list[Any]], Any]:
    return lambda parts: method(*parts)


class Parser:
    """The builder has a method for each rule, which takes its parts. No rule may be empty."""

    def __init__(self, grammar: str, builder: object) -> None:
        methods = {name: _spread(one) for name, one in getmembers(builder, ismethod)}
        lark = Lark(grammar, parser="lalr", lexer=_NoLexer, transformer=SimpleNamespace(**methods))
        made: Any = lark.parse_interactive("").parser_state.parse_conf

        def reduction(rule: Rule) -> _Reduction:
            first, *others = rule.expansion
            hands_up = rule.options.expand1 and not (others or rule.alias or first.name[0] == "_")
            build = None if hands_up else made.callbacks[rule]
            return _Reduction(len(rule.expansion), str(rule.origin.name), build)

        self._start, self._end = made.start_state, made.end_state
        # For each state and symbol: a reduction, or the state to go to.
        self._table: dict[int, dict[str, Any]] = {
            state: {
                str(symbol): reduction(step) if isinstance(step, Rule) else step
                for symbol, (_, step) in steps.items()
            }
            for state, steps in made.states.items()
        }

    def parse(self, tokens: Sequence[Token]) -> Any:
        table, states = self._table, [self._start]
        values: list[Any] = []
        for token in (*tokens, _END):
            while type(step := table[states[-1]].get(token.type)) is _Reduction:
                size, name, build = step
                if build:
                    values[-size:] = [build(values[-size:])]
                    del states[len(values) + 1 :]
                states[-1] = table[states[-2]][name]
            if step is None:
                break
            states.append(step)
            values.append(token)
        if token is not _END or states[-1] != self._end:
            raise UnexpectedToken(token, set())  # type: ignore[no-untyped-call]
        return values[0]
