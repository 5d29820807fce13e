"""The REST API. A route calls one service and shapes the reply."""

from fastapi import APIRouter

from app.web.api import attempts, banks, calibrations, items, responses, results, tests, users
from app.web.problems import ProblemDetails

router = APIRouter(
    prefix="/api/v1",
    responses={
        "4XX": {
            "description": "Refused, with the cause",
            "content": {"application/problem+json": {}},
            "model": ProblemDetails,
        }
    },
)
for part in (attempts, banks, items, responses, tests, results, calibrations, users):
    router.include_router(part.router)
