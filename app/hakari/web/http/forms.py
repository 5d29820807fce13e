"""Handling a form: its origin, its settings, edit conflicts, and the redirect that ends it."""

import json
from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any, TypeVar
from urllib.parse import urlencode

from fastapi import Request
from fastapi.responses import RedirectResponse
from pydantic import Json, TypeAdapter, ValidationError
from starlette.datastructures import FormData

from hakari.errors import ConflictError, ForbiddenError, Problem
from hakari.formats.tables.layout import Layout, parse_layout
from hakari.messages import Message
from hakari.services.fields import Input, invalid, parse, problem_from
from hakari.web.http.deps import public_url

T = TypeVar("T")


async def refuse_other_sites(request: Request) -> None:
    """A request with neither header comes from a program, which carries nobody's cookies."""
    if request.method in ("GET", "HEAD"):
        return
    # Browsers send the first only to HTTPS and to loopback.
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    if site is not None:
        ours = site in ("same-origin", "none")
    else:
        hosts = (request.headers.get("host", "").lower(), _host(public_url(request, "")))
        ours = origin is None or _host(origin) in hosts
    if not ours:
        raise ForbiddenError("This form was sent from another site. Open the page here instead.")


def _host(origin: str) -> str:
    return origin.rpartition("://")[2].lower()


def see(path: str) -> RedirectResponse:
    return RedirectResponse(path, status_code=303)


def acted(request: Request, has_acted: bool = True) -> None:
    """For idempotency.py: this page follows a change, or this redirect follows none."""
    request.state.acted = has_acted


def local_path(wanted: str) -> str:
    """A visitor's "go back to", which must not lead to another site."""
    is_local = wanted.startswith("/") and not wanted.startswith(("//", "/\\"))
    return wanted if is_local and wanted.isprintable() else "/"


class _Opened(Input):
    opened: Json[dict[str, Any]]


class ChangedError(ConflictError):
    """values fills the form again: what was typed, and what is stored now where nothing was."""

    def __init__(self, problems: list[Problem], values: dict[str, Any]) -> None:
        text = Message(
            "Nothing was saved, because this was changed after you opened the form. What you typed "
            "is kept, and the other fields are up to date. Check them, and save again."
        )
        super().__init__(text, problems=problems)
        self.values = values


def check_unchanged(request: Request, typed: Mapping[str, Any], stored: Mapping[str, Any]) -> None:
    """Refuse to overwrite what was changed after the form was opened. Call it under the lock.

    A template gives `form(..., holds=values)` the stored values, and the form sends them back.
    A name that is not in a mapping counts as empty there.
    """
    if not request.state.opened:
        return
    opened = parse(_Opened, {"opened": request.state.opened}).opened
    versions = opened, *json.loads(json.dumps([stored, typed]))  # so that tuples equal lists
    values, problems = dict(typed), []
    for name in typed:
        was, now, mine = (one.get(name) or "" for one in versions)
        if now in (was, mine):
            continue
        if mine == was:
            values[name] = stored.get(name, "")
            why = Message("This was changed meanwhile, and now shows the new value.")
        else:
            why = Message('This was changed meanwhile, to "{value}".', value=_shown(now))
        problems.append(Problem(name, why))
    if problems:
        request.state.opened = ""  # the form that is shown next starts from what is stored
        raise ChangedError(problems, values)


def _shown(value: Any) -> str:
    parts = list(value.items()) if isinstance(value, dict) else value
    return (
        " ".join(filter(None, map(_shown, parts)))
        if isinstance(parts, list | tuple)
        else str(parts)
    )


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
