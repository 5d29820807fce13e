"""Style sheets, scripts, images and sounds. Everything that a page loads comes from here."""

from functools import partial
from mimetypes import guess_type

from fastapi import APIRouter, Request, Response
from werkzeug.http import parse_range_header

from hakari.errors import NotFoundError
from hakari.services.banks import media
from hakari.web.http.deps import site_of
from hakari.web.http.direct import DirectRoute
from hakari.web.http.templating import STATIC_FILES, read_static

router = APIRouter(route_class=DirectRoute, tags=["static"], include_in_schema=False)

_FOREVER = "max-age=31536000, immutable"


@router.get("/static/{name:path}")
async def static_file(name: str, request: Request) -> Response:
    if name not in STATIC_FILES:
        raise NotFoundError("There is no such file.")
    headers = {"Cache-Control": f"public, {_FOREVER}"}
    return Response(read_static(name), media_type=guess_type(name)[0], headers=headers)


@router.get("/images/{digest}")
@router.get("/sounds/{digest}")
async def question_media(digest: str, request: Request) -> Response:
    """Only someone who has seen the question, or the file, can know its digest."""
    stored = await site_of(request).reader.read(partial(media.get_file, digest=digest))
    headers = {
        "Cache-Control": f"private, {_FOREVER}",
        "Accept-Ranges": "bytes",
        "ETag": f'"{digest}"',
    }
    # Safari plays nothing without ranges, and other browsers need them to seek.
    asked, size = parse_range_header(request.headers.get("range")), len(stored.data)
    if asked is None or asked.units != "bytes" or len(asked.ranges) > 1:
        return Response(stored.data, media_type=stored.media_type, headers=headers)
    start, stop, _ = slice(*asked.ranges[0]).indices(size)
    if start >= stop:
        return Response(status_code=416, headers={"Content-Range": f"bytes */{size}"})
    headers["Content-Range"] = f"bytes {start}-{stop - 1}/{size}"
    return Response(stored.data[start:stop], 206, headers, stored.media_type)
