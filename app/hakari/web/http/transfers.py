"""Files that are sent to the service, and files that it hands out."""

import re
from urllib.parse import quote

from fastapi import Response
from starlette.datastructures import UploadFile

from hakari.errors import field_error
from hakari.formats.questions.types import Export
from hakari.messages import Message
from hakari.services.uploads import File


def received(sent: UploadFile | str | None, field: str = "file") -> File:
    """A browser sends a file field that was left empty as a file without a name."""
    if not isinstance(sent, UploadFile) or not (sent.filename or sent.size):
        raise field_error(field, Message("Choose a file."))
    name = "".join(filter(str.isprintable, sent.filename or ""))[-200:]
    return File(name, sent.file.read())


def export_reply(export: Export, title: str) -> Response:
    stem = re.sub(r"\W+", "-", title)[:60].strip("-") or "hakari"
    name = f"{stem}.{export.extension}"
    plain = name.encode("ascii", "replace").decode().replace("?", "_")
    disposition = f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(name)}"
    headers = {"Content-Disposition": disposition}
    return Response(export.data, media_type=export.media_type, headers=headers)
