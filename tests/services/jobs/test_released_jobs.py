"""Calibrations and analyses that the first schema kept in the job row."""

import zlib
from datetime import UTC, datetime

from fastapi.testclient import TestClient
from sqlalchemy import MetaData, Table

from hakari.server import worker
from hakari.services.installation import open_database
from hakari.web.main import create_app
from tests.support.api import Caller
from tests.support.command_line import as_csv, simulated_form
from tests.support.databases import connected
from tests.support.stored import load_dump, remembered

BANK, RUN, TEACHER = "a0c6dadfc4fcf02a1ec7", "7409033b062c5843ad7d", "f633d66893658284b877"
COMMON = {"user_id": TEACHER, "progress": 0, "tries": 0, "created_at": datetime.now(UTC)}
COMMON |= {"awaiting_approval": False, "published": False}
ANALYSIS = {"kind": "analysis", "options": {"name": "a.csv", "language": "en", "reading": {}}}
CALIBRATION = {"kind": "calibration", "bank_id": BANK, "options": {"model": "1pl"}}
STOPPED = {"$message": "its worker stopped answering", "values": {}}
PROBLEMS = [{"where": "B2", "why": "Nul \0 here"}]


def test_they_keep_their_ids_and_results_and_waiting_ones_still_run(empty_settings):
    load_dump(empty_settings, "0001")
    answers = zlib.compress(as_csv(simulated_form(60, 8)))
    failed = {"status": "failed", "reason": STOPPED}
    rows = [
        {**ANALYSIS, "id": "done", "status": "succeeded", "file": zlib.compress(b"<p>Report")},
        {**ANALYSIS, "id": "refused", **failed, "report": {"problems": PROBLEMS}},
        {**ANALYSIS, "id": "waiting", "status": "queued", "file": answers},
        {**CALIBRATION, "id": "failed", **failed},
        {**CALIBRATION, "id": "queued", "status": "queued"},
    ]
    with connected(empty_settings) as database, database.transaction() as connection:
        jobs = Table("jobs", MetaData(), autoload_with=connection, resolve_fks=False)
        for row in rows:
            connection.execute(jobs.insert().values(COMMON | row))

    database, said = open_database(empty_settings), remembered("0001")
    while worker.run_next(database):
        pass
    app = create_app(empty_settings, database, lambda: datetime.fromisoformat(said["now"]))
    with TestClient(app) as client:
        teacher = Caller(client, said["replies"][0]["token"])
        run = teacher.get(f"/calibrations/{RUN}")
        assert (run["published"], run["report"]["attempts"]) == (True, 200)
        assert run["reason"].startswith("The new values predicted 200 new attempts better")
        assert teacher.get("/calibrations/failed")["reason"] == STOPPED["$message"]
        queued = teacher.get("/calibrations/queued")
        assert (queued["status"], queued["options"]["model"]) == ("succeeded", "1pl")
        assert teacher.send("GET", "/analyses/done/report").text == "<p>Report"
        refused = teacher.get("/analyses/refused")
        assert (refused["reason"], refused["errors"]) == (STOPPED["$message"], PROBLEMS)
        assert "a.csv" in teacher.send("GET", "/analyses/waiting/report").text
    database.engine.dispose()
