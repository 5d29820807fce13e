"""Writes a dump with rows in every table, at the present schema: python -m tools.stored_data

The tests upgrade each dump to the latest schema. So keep the old ones as they are, and add one
when a migration adds a table.
"""

import json
import sqlite3
import sys
import tempfile
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from fastapi.testclient import TestClient

from hakari.config import Settings
from hakari.db.migrate import known_revisions, migrate
from hakari.models import Base
from hakari.models.lti import Identity
from hakari.server import worker
from hakari.services import uploads
from hakari.services.accounts import invitations, tokens, users
from hakari.web.main import create_app
from tests.support.answers import response_file
from tests.support.api import Caller, add_user, choice_item, spread_items
from tests.support.databases import connected
from tests.support.forms import form_to
from tests.support.lms import running_lms
from tests.support.lti import Course, deliver
from tests.support.quizzes import png_address
from tests.support.site import Browser
from tests.support.stored import FOLDER, REVISIONS


def fill(database, client, now):
    """Gives what the tests will ask again."""
    teacher = Caller(client, add_user(database, "teacher", "admin"))
    add_user(database, "colleague")
    bank = fill_bank(teacher, database)
    class_id = teacher.post("/classes", {"name": "3年B組"})["id"]
    people = [{"name": "Student 01", "group": "Group A"}]
    added = teacher.post(f"/classes/{class_id}/examinees", people)["added"][0]
    exam = teacher.test(
        bank, class_id=class_id, access="roster", form=["q0", "q1"], time_limit_seconds=600
    )
    teacher.call("PUT", f"/tests/{exam}/allowances/{added['id']}", {"extra_seconds": 300})
    teacher.start(exam, added["name"], access_code=added["access_code"]).finish()

    form = teacher.test(bank, form=["q0", "q1", "typed"], feedback="review")
    finished = teacher.start(form, "生徒 02")
    while question := finished.state["question"]:
        finished.answer() if question["options"] else finished.reply({"text": "it's \\ 3/4"})
    teacher.post(f"/banks/{bank}/items/{teacher.items(bank)['q1']['id']}/key", {"options": [2]})
    practice = teacher.test(bank, form=["q2", "q4", "q5", "q6", "q7"])
    halfway = teacher.start(practice, "Student 03")
    halfway.answer()
    halfway.answer(right=False)

    spare = teacher.bank()
    teacher.call("PUT", f"/classes/{class_id}/practice/{spare}")
    teacher.post("/home/practice", {"access_code": added["access_code"], "bank_id": spare})

    teacher.post(f"/banks/{bank}/shares", {"name": "colleague"})
    teacher.post(f"/classes/{class_id}/shares", {"name": "colleague"})
    client.post("/sign-in", data={"name": "teacher", "password": "a wrong guess"})
    pages = Browser(teacher, database, now)
    pages.post("/classes", form_to("/classes", pages.get("/classes")) | {"name": "3年C組"})
    teacher.post("/analyses", files={"file": ("answers.csv", response_file(spread_items(4), 20))})
    with database.writing() as session:
        user = tokens.authenticate(session, teacher.token)
        invitations.invite(session, users.get_user_named(session, "colleague"), by=user, now=now)
    uploads.keep(database, bank, uploads.File("waiting.csv", b"code\n"), user=user, now=now)

    fill_lms(teacher, database, now)

    paths = [f"/tests/{test}/results" for test in (exam, form, practice)]
    asked = [(teacher, path) for path in (*paths, f"/banks/{bank}/items")]
    asked += [(sitting, f"/attempts/{sitting.id}") for sitting in (finished, halfway)]
    return {
        "now": now.isoformat(),
        "replies": [
            {"token": who.token, "path": path, "reply": who.get(path)} for who, path in asked
        ],
        "answered": dict(zip(halfway.codes, (True, False), strict=True)),
    }


def fill_bank(teacher, database):
    """Calibrated once, with an image, and with a question that tells nothing and so is flagged."""
    truth = spread_items(8)
    truth[3]["a"] = -0.5
    typed = {"code": "typed", "kind": "text", "stem": f"![Red]({png_address()})", "answers": ["x"]}
    typed["passage"] = {"code": "colours", "text": "Look at the picture."}
    bank = teacher.bank([*(choice_item(item["code"]) for item in truth), typed])
    teacher.import_responses(bank, response_file(truth, 200))
    teacher.post(f"/banks/{bank}/calibrations", {})
    worker.run_next(database)
    return bank


def fill_lms(teacher, database, now):
    """One grade has arrived, and one attempt is under way."""
    with running_lms("moodle", "http://testserver", lambda: now, teacher.client) as lms:
        platform = teacher.post("/platforms", lms.settings())["id"]
        course = Course(lms, teacher, database, lambda: now)
        course.sit("1")
        course.sit("2", ["right"])
        deliver(database, lambda: now)
    teacher.post("/registration-links")
    user_id = teacher.get("/me")["id"]
    with database.writing() as session:
        session.add(Identity(platform_id=platform, subject="3", user_id=user_id, created_at=now))


def inserts(file):
    with closing(sqlite3.connect(file)) as connection:
        for table in Base.metadata.sorted_tables:
            names = [f'"{column.name}"' for column in table.columns]
            rows = connection.execute(f"SELECT {', '.join(names)} FROM {table.name}")
            values = ",\n".join(f"  ({', '.join(map(literal, row))})" for row in rows)
            assert values, f"Add a row to {table.name} in fill()."
            yield f"INSERT INTO {table.name} ({', '.join(names)}) VALUES\n{values};\n"


def literal(value):
    if isinstance(value, bytes):
        return f"X'{value.hex()}'"
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    return "NULL" if value is None else repr(value)


def main():
    now, revision = datetime.now(UTC), known_revisions()[0]
    if revision in REVISIONS:
        sys.exit(f"There is a dump at schema {revision} already, and the tests need it as it is.")
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(data_dir=Path(folder), database_url=None, public_url=None)
        with connected(settings) as database:
            migrate(database)
            with TestClient(create_app(settings, database, lambda: now)) as client:
                said = fill(database, client, now)
            dump = "\n".join(inserts(database.file))
    header = f"-- Made-up data at schema {revision}, written by python -m tools.stored_data.\n\n"
    (FOLDER / f"{revision}.sql").write_text(header + dump)
    (FOLDER / f"{revision}.json").write_text(json.dumps(said, indent=1, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    main()
