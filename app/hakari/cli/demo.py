"""The demo: a simulated class in a data folder of its own, made through the real services."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from secrets import token_urlsafe
from tempfile import TemporaryDirectory

import numpy as np
from sqlalchemy import Connection, select
from sqlalchemy.orm import Session

from hakari.config import Settings
from hakari.db.database import Database
from hakari.errors import InvalidError, UnavailableError
from hakari.formats.responses.reading import ResponseOptions
from hakari.formats.tables.writing import write_csv
from hakari.irt.data import Floats
from hakari.irt.models.parameters import Parameters
from hakari.irt.simulate import simulate_form
from hakari.models import Bank, BankItem, Examinee, User
from hakari.questions.item import Item, Reply
from hakari.questions.kinds import Gaps
from hakari.server import worker
from hakari.services.accounts import passwords, users
from hakari.services.attempts.answering import answer_question
from hakari.services.attempts.starting import NewAttempt, start_attempt
from hakari.services.attempts.state import load
from hakari.services.attempts.view import id_prefix
from hakari.services.banks import banks
from hakari.services.calibration import response_files, runs
from hakari.services.classes import classes, examinees
from hakari.services.installation import open_database
from hakari.services.items.reading import whole_items
from hakari.services.items.saving import prepare, save_items
from hakari.services.tests import tests
from hakari.services.tests.settings import TestSettings
from hakari.services.uploads import File

_MARKER = "SIMULATED.txt"
_NOTE = "hakari demo made this folder. Its people and their answers are simulated.\n"

USER = "demo"

_CLASS_SIZE = 40
_LAST_YEARS_SIZE = 200
_FORM_LENGTH = 20
_WEEKS = 6
# Places on the roster.
_FALLING, _JOINS_LATE, _STOP_COMING = [11, 24], 32, [38, 39]
_PACE = timedelta(seconds=40)


def prepare_folder(folder: Path, *, real: Path) -> str:
    """Fill the folder unless an earlier demo has, and give a new password for its user."""
    try:
        _fill_once(folder, real)
    except OSError as error:
        raise UnavailableError(
            "The folder {folder} cannot be used: {cause}. Name another.",
            folder=str(folder),
            cause=error.strerror,
        ) from None
    password = token_urlsafe(9)
    password_hash = passwords.hash_password(password)
    with _opened(folder) as database, database.writing() as session:
        user = users.get_user_named(session, USER)
        users.set_password(session, user, password_hash, by=None, now=datetime.now(UTC))
    return password


def _fill_once(folder: Path, real: Path) -> None:
    """The database is moved in once it is whole, so a run that is cut short can be repeated."""
    held = {path.name for path in folder.iterdir()} if folder.exists() else set()
    if _MARKER not in held and (held or folder == real):
        raise InvalidError(
            "{folder} is for other data, and the demo will not touch it. Name a new folder.",
            folder=str(folder),
        )
    if any(folder.glob("*.sqlite3")):
        return
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    (folder / _MARKER).write_text(_NOTE)
    with TemporaryDirectory(dir=folder) as draft:
        with _opened(Path(draft)) as database:
            fill(database)
        shutil.move(next(Path(draft).glob("*.sqlite3")), folder)


@contextmanager
def _opened(folder: Path) -> Iterator[Database]:
    database = open_database(Settings(data_dir=folder, database_url=None))
    try:
        yield database
    finally:
        database.engine.dispose()


def fill(database: Database) -> None:
    """A term: an entry test with one wrongly keyed question, weekly checks and an exit test."""
    now, rng = datetime.now(UTC), np.random.default_rng(0)
    began = now - timedelta(weeks=_WEEKS + 1)
    with database.writing() as session:
        new_user = users.NewUser(name=USER, role="admin")
        teacher = users.open_account(session, new_user, password_hash=None, by=None, now=now)
        starter = session.scalars(select(Bank).filter_by(starter_language="en")).one()
        items = whole_items(session, starter, retired=False)
        form = [item for item in items if item.single_choice][::4][:_FORM_LENGTH]
        miskeyed = min(form, key=lambda item: abs((item.b or 0) + 0.5))
        bank = banks.create_bank(
            session, banks.NewBank(name="Maths (simulated answers)"), owner=teacher, now=now
        )
        bank.copied_from_starter = True
        upload = prepare([_with_wrong_key(item) if item is miskeyed else item for item in items])
        save_items(session, bank, upload, user=teacher, now=now)
        pk_of = dict(
            session.execute(select(BankItem.code, BankItem.pk).filter_by(bank_id=bank.id)).all()
        )
        people = add_numbered_class(
            session, "Simulated class", _CLASS_SIZE, owner=teacher, now=began
        )
        for number, person in enumerate(people, start=1001):
            person.student_number = f"s{number}"
        people[_JOINS_LATE].created_at = began + timedelta(days=10)
    class_id, roster = people[0].class_id, [examinee.id for examinee in people]

    b = rng.normal([item.b or 0 for item in items], 0.4)
    truth = Parameters(rng.uniform(0.8, 1.4, len(b)), b, np.zeros(len(b)))
    index_of_pk = {pk_of[item.code]: index for index, item in enumerate(items)}
    school = _School(database, teacher, bank.id, items, index_of_pk, truth, rng)
    school.import_last_year(without=miskeyed, now=now)
    theta = rng.normal(-0.2, 1, _CLASS_SIZE)
    theta[_FALLING] = 0.9
    entry = TestSettings(
        title="Entry test (simulated)",
        class_id=class_id,
        feedback="review",
        form=[item.code for item in form],
    )
    school.give(entry, roster, theta, began, absent=[_JOINS_LATE])
    school.calibrate()
    for week in range(1, _WEEKS + 1):
        theta += rng.normal(0.07, 0.1, _CLASS_SIZE)
        theta[_FALLING] -= 0.35
        when = began + timedelta(weeks=week)
        check = TestSettings(
            title=f"Week {week}",
            class_id=class_id,
            selection="precise",
            closes_at=when + timedelta(days=1),
        )
        away = [_JOINS_LATE] if week == 1 else _STOP_COMING if week == _WEEKS else [3 * week]
        school.give(check, roster, theta, when, absent=away)
    exit_ = TestSettings(
        title="Exit test (simulated)", class_id=class_id, length=12, time_limit_seconds=20 * 60
    )
    when = now - timedelta(hours=2)
    school.give(exit_, roster, theta, when, absent=_STOP_COMING, too_slow=roster[6])
    school.calibrate()


@dataclass(frozen=True, eq=False)
class _School:
    """items have their true keys, and truth is in their order."""

    database: Database
    teacher: User
    bank_id: str
    items: list[Item]
    index_of_pk: dict[int, int]
    truth: Parameters
    rng: np.random.Generator

    def import_last_year(self, *, without: Item, now: datetime) -> None:
        given = simulate_form(self.truth, self.rng.normal(size=_LAST_YEARS_SIZE), self.rng)
        asked = [
            index
            for index, item in enumerate(self.items)
            if item is not without and item.max_marks == 1
        ]
        marks = given.marks.reshape(_LAST_YEARS_SIZE, -1)[:, asked].tolist()
        table = write_csv([self.items[index].code for index in asked], marks)
        response_files.import_responses(
            self.database,
            self.bank_id,
            File("last-year-simulated.csv", table),
            ResponseOptions(),
            dry_run=False,
            user=self.teacher,
            now=now,
        )
        self.calibrate()

    def give(
        self,
        settings: TestSettings,
        roster: list[str],
        theta: Floats,
        when: datetime,
        *,
        absent: list[int],
        too_slow: str | None = None,
    ) -> None:
        with self.database.writing() as session:
            bank = session.get_one(Bank, self.bank_id)
            test = tests.add_test(session, bank, settings, owner=self.teacher, now=when)
            connection, length = session.connection(), test.rules["length"]
            for place in np.delete(np.arange(len(roster)), absent):
                examinee_id, chances = roster[place], self.truth.probability(theta[place])
                new = NewAttempt(examinee_id=examinee_id)
                started = start_attempt(connection, test.id, new, user=self.teacher, now=when)
                attempt_id = started.attempt.id
                for position in range(1, (length // 2 if examinee_id == too_slow else length) + 1):
                    reply = self._reply(connection, attempt_id, chances)
                    at = when + position * _PACE
                    answer_question(
                        connection, attempt_id, position, reply, secret=started.token, now=at
                    )

    def _reply(self, connection: Connection, attempt_id: str, chances: Floats) -> Reply:
        state = load(connection, attempt_id)
        step = state.steps[-1]
        index = self.index_of_pk[step.item_pk]
        item, knows = self.items[index].variant(step.shown), self.rng.random() < chances[index]
        if isinstance(item, Gaps):
            known = self.rng.random(len(item.gaps)) < chances[index]
            pairs = zip(item.gaps, known, strict=True)
            gaps = [{"text": gap.key_texts[0]} if is_known else None for gap, is_known in pairs]
            return Reply(gaps=gaps) if known.any() else Reply(skip=True)
        if not item.option_texts:
            key = item.review(step.shown, {}, "")["right_answers"][0]
            return Reply(text=key) if knows else Reply(skip=True)
        # Each option is rendered as its index, which tells which id is whose.
        indices = [str(index) for index in range(len(item.option_texts))]
        options = item.ask(step.shown, id_prefix(state, step), indices)["options"]
        shown = sorted((int(option["html"]), option["id"]) for option in options)
        fitting = [option_id for i, option_id in shown if (i in item.right_options) == knows]
        return Reply(choice=fitting if knows else [str(self.rng.choice(fitting))])

    def calibrate(self) -> None:
        with self.database.writing() as session:
            bank = banks.lock(session, self.bank_id)
            runs.request_run(
                session, bank, runs.Choices(), user=self.teacher, now=datetime.now(UTC)
            )
        worker.run_next(self.database)


def _with_wrong_key(item: Item) -> Item:
    """The tick has slipped to the next option."""
    moved = [(index + 1) % len(item.option_texts) + 1 for index in item.right_options]
    return Item.model_validate(dict(item) | item.corrected({"options": moved}))


def add_numbered_class(
    session: Session, name: str, size: int, *, owner: User, now: datetime
) -> list[Examinee]:
    """A class of Student 01, Student 02 and so on."""
    class_id = classes.create_class(session, classes.ClassName(name=name), owner=owner, now=now).id
    roster = [
        Examinee(
            class_id=class_id,
            name=f"Student {number:0{len(str(size))}}",
            access_code=examinees.new_code(),
            created_at=now,
        )
        for number in range(1, size + 1)
    ]
    session.add_all(roster)
    session.flush()
    return roster
