"""The pages. They call the same services as the REST API, and redirect after a POST."""

from fastapi import APIRouter

from app.web.pages import attempt, entrance, home

router = APIRouter(include_in_schema=False)
for part in (attempt, entrance, home):
    router.include_router(part.router)
