"""Redirects."""

from fastapi.responses import RedirectResponse


def see(path: str) -> RedirectResponse:
    return RedirectResponse(path, status_code=303)


def local_path(wanted: str) -> str:
    """A visitor's "go back to", which must not lead to another site."""
    is_local = wanted.startswith("/") and not wanted.startswith(("//", "/\\"))
    return wanted if is_local and wanted.isprintable() else "/"
