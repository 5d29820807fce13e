"""Style sheets, scripts and images. Everything that a page loads comes from here."""

from functools import cache, partial
from hashlib import sha256
from importlib.resources import files
from mimetypes import guess_type
from pathlib import Path

from fastapi import APIRouter, Request, Response

from hakari.errors import NotFoundError
from hakari.services.banks import images
from hakari.web.http.deps import site_of
from hakari.web.http.direct import DirectRoute

router = APIRouter(route_class=DirectRoute, include_in_schema=False)

_APP = Path(__file__).parents[2]
_SWAGGER = Path(str(files("fastapi_offline"))) / "static"
_STATIC = _APP / "web" / "static"
_FILES = {
    **{path.relative_to(_STATIC).as_posix(): path for path in _STATIC.rglob("*.*")},
    "charts.css": _APP / "charts" / "charts.css",
    "swagger-ui.css": _SWAGGER / "swagger-ui.css",
    "swagger-ui-bundle.js": _SWAGGER / "swagger-ui-bundle.js",
}
_FOREVER = "max-age=31536000, immutable"


@cache
def _read(name: str) -> bytes:
    return _FILES[name].read_bytes()


@cache
def static_url(name: str) -> str:
    """It changes with the file, so a browser may keep the file for good."""
    return f"/static/{name}?v={sha256(_read(name)).hexdigest()[:10]}"


@router.get("/static/{name:path}")
async def static_file(name: str, request: Request) -> Response:
    if name not in _FILES:
        raise NotFoundError("There is no such file.")
    headers = {"Cache-Control": f"public, {_FOREVER}"}
    return Response(_read(name), media_type=guess_type(name)[0], headers=headers)


@router.get("/images/{digest}")
async def question_image(digest: str, request: Request) -> Response:
    """Only someone who has seen the question, or the image, can know its digest."""
    image = await site_of(request).reader.read(partial(images.get_image, digest=digest))
    headers = {"Cache-Control": f"private, {_FOREVER}"}
    return Response(image.data, media_type=image.media_type, headers=headers)
