"""Settings that a form sends in a page's address."""

from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any, TypeVar
from urllib.parse import urlencode

from fastapi import Request
from pydantic import TypeAdapter, ValidationError
from starlette.datastructures import FormData

from hakari.formats.tables.layout import Layout, parse_layout
from hakari.services.fields import invalid, problem_from

T = TypeVar("T")


def from_query(kind: type[T], request: Request) -> T:
    """A dataclass of settings. A browser sends a field that was left empty too."""
    given = {name: value for name, value in with_layout(request.query_params).items() if value}
    try:
        return TypeAdapter(kind).validate_python(given)
    except ValidationError as error:
        raise invalid([problem_from(fault) for fault in error.errors()]) from None


def reading_query(kind: type[Any], request: Request, form: FormData) -> str | None:
    """For a preview's own form: the query that shows it anew, if asked or if a setting changed.

    So a column's role that was chosen just before the main button is neither lost nor unseen.
    """
    sent = with_layout({name: text for name, text in form.items() if isinstance(text, str)})
    shown = vars(from_query(kind, request))
    shown |= {name: sent[f"shown_{name}"] for name in shown if f"shown_{name}" in sent}
    said = {one.name: sent[one.name] for one in fields(kind) if one.name in sent}
    changed = any(text != (shown[name] or "") for name, text in said.items())
    return urlencode(said or {"layout": ""}) if changed or "again" in sent else None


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
