"""The REST API. A route calls one service and shapes the reply."""

from fastapi import APIRouter

from app.web.api import (
    analyses,
    audit,
    banks,
    calibrations,
    classes,
    corrections,
    forecasts,
    item_files,
    items,
    passwords,
    responses,
    results,
    sharing,
    tests,
    users,
)
from app.web.problems import REFUSALS

router = APIRouter(prefix="/api/v1", responses=REFUSALS)
for part in (
    banks,
    item_files,
    items,
    responses,
    classes,
    tests,
    forecasts,
    results,
    calibrations,
    users,
    passwords,
    sharing,
    audit,
    corrections,
    analyses,
):
    router.include_router(part.router)
