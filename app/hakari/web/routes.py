"""Every feature's routes, as its folder's __init__.py lists them.

A REST route calls one service and shapes the reply. A page calls the same service, and redirects
after a POST.
"""

from fastapi import APIRouter, Depends

from hakari.web import (
    accounts,
    analyses,
    audit,
    banks,
    calibration,
    classes,
    corrections,
    gradebook,
    home,
    items,
    lti,
    results,
    tests,
)
from hakari.web.http.forms import refuse_other_sites
from hakari.web.http.problems import REFUSALS
from hakari.web.site import home as front

api = APIRouter(prefix="/api/v1", responses=REFUSALS)
pages = APIRouter(include_in_schema=False, dependencies=[Depends(refuse_other_sites)])

for feature in (
    banks,
    items,
    classes,
    gradebook,
    tests,
    results,
    calibration,
    accounts,
    audit,
    corrections,
    analyses,
    home,
    lti,
):
    for router in feature.API:
        api.include_router(router)
    for router in feature.PAGES:
        pages.include_router(router)
pages.include_router(front.router)
