"""One gap as a field of an item: the content of another kind, read and written without a stem."""

from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import (
    BaseModel,
    GetJsonSchemaHandler,
    SerializationInfo,
    ValidationError,
    ValidationInfo,
    create_model,
)
from pydantic_core import CoreSchema, core_schema

from hakari.errors import Problem, error_of
from hakari.messages import Message
from hakari.questions.characters import excerpt
from hakari.questions.content import KINDS, Content, Json
from hakari.questions.kinds.choice import Choice
from hakari.questions.kinds.typed import Typed
from hakari.questions.rules import no_such_field, problems_of


def gap_kinds() -> dict[str, type[Content]]:
    return {name: kind for name, kind in KINDS.items() if issubclass(kind, Choice | Typed)}


def _field_names(kind: type[Content]) -> list[str]:
    return ["kind", *kind.own_fields(), *(["shuffle"] if kind.single_choice else [])]


def corrected_gap(gap: Content, key: Json) -> Json:
    """Its fields after a correction such as a whole question of its kind takes."""
    model = _key_model(type(gap))
    try:
        checked = model.model_validate(key, extra="forbid")
    except ValidationError as error:
        problems = list(problems_of(error, model.model_fields))
        raise error_of(problems) from None
    fields = gap.corrected(checked.model_dump(exclude_none=True))
    return {name: fields[name] for name in _field_names(type(gap)) if name in fields}


@cache
def _key_model(kind: type[Content]) -> type[BaseModel]:
    return create_model("Key", **kind.key_fields())


def _read(raw: Any, info: ValidationInfo) -> Content:
    if isinstance(raw, Content):
        return raw
    if not isinstance(raw, Mapping):
        raise ValueError(Message('Give an object with "kind" and the key.'))
    if (kind := gap_kinds().get(str(raw.get("kind")))) is None:
        why = Message("Give one of: {words}.", words=", ".join(gap_kinds()))
        raise ValueError(Problem(".kind", why))
    given = {name: value for name, value in raw.items() if value is not None}
    names = _field_names(kind)
    if info.context is not None and (unknown := [str(n) for n in given if n not in names]):
        raise ValueError(*(Problem(f".{excerpt(n)}", no_such_field(n, names)) for n in unknown))
    shared = {"stem": "…", "text_format": (info.data or {}).get("text_format", "markdown")}
    return kind.model_validate(given | shared, context=info.context)


def _written(gap: Content, info: SerializationInfo) -> Any:
    names = set(_field_names(type(gap)))
    return gap.model_dump(include=names, exclude_defaults=info.exclude_defaults)


class _AsGap:
    def __get_pydantic_core_schema__(self, *_: Any) -> CoreSchema:
        writer = core_schema.plain_serializer_function_ser_schema(_written, info_arg=True)
        return core_schema.with_info_plain_validator_function(_read, serialization=writer)

    def __get_pydantic_json_schema__(self, _: Any, handler: GetJsonSchemaHandler) -> Json:
        """In OpenAPI, a gap has the fields of all the kinds that it may be."""
        fields: Json = {
            name: (kind.model_fields[name].annotation, None)
            for kind in gap_kinds().values()
            for name in _field_names(kind)
        }
        schema = handler(create_model("GapFields", **fields).__pydantic_core_schema__)
        shown = handler.resolve_ref_schema(schema)
        shown["properties"]["kind"] = {"type": "string", "enum": list(gap_kinds())}
        shown["required"] = ["kind"]
        return schema


if TYPE_CHECKING:
    Gap = Content
else:  # FastAPI would describe Content itself, if an annotation named it
    Gap = Annotated[Any, _AsGap()]
