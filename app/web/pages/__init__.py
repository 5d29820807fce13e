"""The pages. They call the same services as the REST API, and redirect after a POST."""

from fastapi import APIRouter, Depends

from app.web.pages import account, attempt, audit, entrance, home, people, sharing, signing_in
from app.web.pages.origin import refuse_other_sites

router = APIRouter(include_in_schema=False, dependencies=[Depends(refuse_other_sites)])
for part in (attempt, entrance, home, signing_in, people, account, sharing, audit):
    router.include_router(part.router)
