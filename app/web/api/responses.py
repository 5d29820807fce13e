from typing import Annotated

from fastapi import APIRouter, Depends, UploadFile

from app.formats.responses import ResponseOptions, read_responses
from app.services import banks
from app.services.calibration import imports
from app.web.api.auth import Me
from app.web.deps import Db, Now

router = APIRouter(prefix="/banks/{bank_id}", tags=["files"])


@router.post("/imports/responses")
def import_responses(
    bank_id: str,
    file: UploadFile,
    options: Annotated[ResponseOptions, Depends()],
    db: Db,
    me: Me,
    now: Now,
) -> imports.Imported:
    """Add answers for calibration: a wide or long table whose items are the bank's codes."""
    with db.reading() as session:
        targets = imports.targets(session, banks.get_managed_bank(session, bank_id, me))
    name = "".join(filter(str.isprintable, file.filename or ""))[-200:]
    keys = {code: target.key for code, target in targets.items()}
    parsed = read_responses(file.file.read(), name, options=options, keys=keys)
    with db.writing() as session:
        bank = banks.lock_managed_bank(session, bank_id, me)
        return imports.store(session, bank, parsed, targets, name=name, now=now)
