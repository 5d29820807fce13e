"""The pages. They call the same services as the REST API, and redirect after a POST."""

from fastapi import APIRouter, Depends

from app.web.pages import (
    account,
    analyses,
    attempt_record,
    audit,
    bank_files,
    banks,
    calibrations,
    classes,
    editor,
    examinees,
    forecast,
    home,
    item,
    key,
    people,
    results,
    sharing,
    signing_in,
    test_settings,
    tests,
    uploads,
)
from app.web.pages.origin import refuse_other_sites

router = APIRouter(include_in_schema=False, dependencies=[Depends(refuse_other_sites)])
for part in (
    banks,
    editor,
    item,
    bank_files,
    uploads,
    home,
    signing_in,
    people,
    account,
    sharing,
    audit,
    classes,
    examinees,
    test_settings,
    tests,
    forecast,
    results,
    attempt_record,
    key,
    calibrations,
    analyses,
):
    router.include_router(part.router)
