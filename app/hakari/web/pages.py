"""The pages. They call the same services as the REST API, and redirect after a POST."""

from fastapi import APIRouter, Depends

from hakari.web.accounts import account, people, signing_in
from hakari.web.analyses import pages as analyses
from hakari.web.audit import pages as audit
from hakari.web.banks import pages as banks
from hakari.web.banks import sharing
from hakari.web.calibration import pages as calibrations
from hakari.web.classes import examinees
from hakari.web.classes import pages as classes
from hakari.web.corrections import pages as key
from hakari.web.http.forms import refuse_other_sites
from hakari.web.items import editor, files, item, uploads
from hakari.web.results import attempt
from hakari.web.results import pages as results
from hakari.web.site import home
from hakari.web.tests import forecast, settings
from hakari.web.tests import pages as tests

router = APIRouter(include_in_schema=False, dependencies=[Depends(refuse_other_sites)])
for part in (
    banks,
    editor,
    item,
    files,
    uploads,
    home,
    signing_in,
    people,
    account,
    sharing,
    audit,
    classes,
    examinees,
    settings,
    tests,
    forecast,
    results,
    attempt,
    key,
    calibrations,
    analyses,
):
    router.include_router(part.router)
