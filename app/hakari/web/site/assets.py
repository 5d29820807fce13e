"""Style sheets, scripts and images. Everything that a page loads comes from here."""

from functools import partial
from mimetypes import guess_type

from fastapi import APIRouter, Request, Response

from hakari.errors import NotFoundError
from hakari.services.banks import images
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
async def question_image(digest: str, request: Request) -> Response:
    """Only someone who has seen the question, or the image, can know its digest."""
    image = await site_of(request).reader.read(partial(images.get_image, digest=digest))
    headers = {"Cache-Control": f"private, {_FOREVER}"}
    return Response(image.data, media_type=image.media_type, headers=headers)
