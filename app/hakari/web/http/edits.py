"""Keeps a form from overwriting what was changed after it was opened.

A template gives `form(..., holds=values)` the stored values that its fields start from, and the
form sends them back. Its route calls `check_unchanged` under the lock, with the same names.
"""

import json
from collections.abc import Mapping
from typing import Any

from fastapi import Request
from pydantic import Json

from hakari.errors import ConflictError, Problem
from hakari.messages import Message
from hakari.services.fields import Input, parse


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
    """A name that is not in a mapping counts as empty there."""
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
