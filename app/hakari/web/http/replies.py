"""How a form ends: as a rule, with a redirect."""

from fastapi import Request
from fastapi.responses import RedirectResponse


def see(path: str) -> RedirectResponse:
    return RedirectResponse(path, status_code=303)


def acted(request: Request, has_acted: bool = True) -> None:
    """For repeats.py: this page follows a change, or this redirect follows none."""
    request.state.acted = has_acted


def local_path(wanted: str) -> str:
    """A visitor's "go back to", which must not lead to another site."""
    is_local = wanted.startswith("/") and not wanted.startswith(("//", "/\\"))
    return wanted if is_local and wanted.isprintable() else "/"
