"""The REST API. A route calls one service and shapes the reply."""

from fastapi import APIRouter

from hakari.web.accounts import api as users
from hakari.web.accounts import api_passwords
from hakari.web.analyses import api as analyses
from hakari.web.audit import api as audit
from hakari.web.banks import api as banks
from hakari.web.banks import api_sharing
from hakari.web.calibration import api as calibrations
from hakari.web.calibration import api_responses
from hakari.web.classes import api as classes
from hakari.web.corrections import api as corrections
from hakari.web.http.problems import REFUSALS
from hakari.web.items import api as items
from hakari.web.items import api_files
from hakari.web.results import api as results
from hakari.web.tests import api as tests
from hakari.web.tests import api_forecasts

router = APIRouter(prefix="/api/v1", responses=REFUSALS)
for part in (
    banks,
    api_files,
    items,
    api_responses,
    classes,
    tests,
    api_forecasts,
    results,
    calibrations,
    users,
    api_passwords,
    api_sharing,
    audit,
    corrections,
    analyses,
):
    router.include_router(part.router)
