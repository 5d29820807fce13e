"""Settings that a form sends in a page's address."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TypeVar

from fastapi import Request
from pydantic import TypeAdapter, ValidationError

from app.formats.tables.layout import Layout, parse_layout
from app.services.fields import invalid, problem_from

T = TypeVar("T")


def from_query(kind: type[T], request: Request) -> T:
    """A dataclass of settings. A browser sends a field that was left empty too."""
    given = {name: value for name, value in with_layout(request.query_params).items() if value}
    try:
        return TypeAdapter(kind).validate_python(given)
    except ValidationError as error:
        raise invalid([problem_from(fault) for fault in error.errors()]) from None


def with_layout(form: Mapping[str, str]) -> dict[str, str]:
    """A form's fields, and as "layout" what those of the macro layout_fields say.

    The form sends back all that was shown, which is stale once another part of the file is read.
    """
    if "shown_layout" not in form:
        return dict(form)
    parts = [
        f"{name.removeprefix('layout_')}={value}"
        for name, value in form.items()
        if name.startswith("layout_")
    ]
    shown, said = parse_layout(form["shown_layout"]), parse_layout(",".join(parts))
    reread = any(form.get(one, "") != form.get(f"shown_{one}", "") for one in ("sheet", "encoding"))
    if reread or said.turned != shown.turned:
        said = Layout(turned=said.turned or None)
    elif said.header != shown.header and said.columns.items() <= shown.columns.items():
        said = replace(said, columns={})
    else:
        said = replace(said, columns={**shown.columns, **said.columns})
    return {**form, "layout": str(said)}
