"""Class lists, and the headings of columns about people, which response files have too."""

import re
from dataclasses import dataclass
from typing import Literal

from hakari.errors import InvalidError, Problem, TooLargeError
from hakari.formats.tables.cells import (
    DateCell,
    ErrorCell,
    brief,
    fold,
    is_rounded_id,
    plain,
    tidy_id,
    words,
)
from hakari.formats.tables.layout import LayoutError, Preview, parse_layout, preview_of
from hakari.formats.tables.reading import Table, read_table, unread_notes
from hakari.messages import Message
from hakari.questions.characters import CONTROL

PersonRole = Literal["id", "serial", "name", "first", "last", "email", "group", "attempt", "other"]

PERSON_ROLES = {
    "name": Message("Name"),
    "first": Message("Given name"),
    "last": Message("Family name"),
    "id": Message("Student number"),
}
_ROSTER_ROLES = PERSON_ROLES | {"group": Message("Group, to check questions for fairness")}
# A column of sexes, say, is kept only if the teacher says so.
_GROUP = words("group, subgroup, グループ")
ID = re.compile(r"[^\s\d]*+\d\S*+")  # one word with a digit, which is no name

_HEADINGS: dict[PersonRole, frozenset[str]] = {
    "id": words(
        "id, sid, uid, pid, person id, student id, student number, student no, student num,"
        "student code, id number, id no, idstud, user id, examinee id, candidate id,"
        "candidate number, candidate no, subject id, respondent id, participant id, learner id,"
        "pupil id, attempt id, sis id, sis user id, external id, roll no, roll number, identifier,"
        "registration number, admission number, matrícula, Matrikelnummer, Numéro d'identification,"
        "学籍番号, 学生番号, 生徒番号, 受験番号, 受験者番号, 学生証番号, 社員番号, 学生ID, 生徒ID,"
        "受験者ID, ユーザーID, IDナンバ, 学号"
    ),
    "serial": words("no, nr, num, number, index, row, case, 番号, 出席番号, 通し番号, 連番"),
    "name": words(
        "name, names, full name, student name, your name, display name, examinee name,"
        "candidate name, pupil name, learner name, participant name, person, student, students,"
        "examinee, candidate, respondent, participant, subject, learner, pupil, nombre completo,"
        "nome, 氏名, 名前, お名前, 姓名, 生徒名, 学生名, 児童名, 生徒氏名, 学生氏名, 児童氏名,"
        "受験者, 受験者名, 生徒, 学生, 回答者, 解答者"
    ),
    "first": words(
        "first name, first, given name, given names, forename, prénom, Vorname, nombre, 名"
    ),
    "last": words(
        "last name, last, surname, family name, nom, nom de famille, Nachname, apellido,"
        "apellidos, sobrenome, cognome, 姓, 名字, 苗字, 氏"
    ),
    "email": words(
        "email, email address, mail, username, user, login,"
        "メール, メールアドレス, ユーザー名, ユーザ名"
    ),
    "group": words(
        "class, group, section, school, form, year, cohort, クラス, 組, 学級, 学年, 学校"
    ),
    "attempt": words("attempt, attempt no, attempt number, Versuch, intento, 試行, 受験回数"),
    "other": words(
        "total, sum, score, total score, raw score, sum score, grade, points, marks, result,"
        "percent, percentage, percent score, number correct, num correct, average, mean, rank,"
        "Punkte, Summe, Gesamt, puntos, pontos, nota,"
        "pass, passed, theta, se, weight, sex, gender, female, male, age, date, time, timestamp,"
        "duration, time taken, state, status, booklet, version, comment, comments, note,"
        "notes, remarks, middle name, institution, department, 合計, 合計点, 計, 得点, 点数, 総点,"
        "総得点, 素点, 正答数, 正解数, 正答率, 平均, 順位, 偏差値, 合否, 性別, 年齢, 日付, 日時,"
        "タイムスタンプ, 備考, ふりがな, フリガナ"
    ),
}
_ROLES = {heading: role for role, headings in _HEADINGS.items() for heading in headings}

MAX_PEOPLE = 10_000
MAX_COLUMNS = 1000
MAX_NAME_LENGTH = 200

_JAPANESE_OR_CHINESE = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_SAYS_NAME = re.compile("name|名")
_NUMBER = re.compile(r"[0-9]+|.*[0-9]{4}.*")
# Neither a name nor an id: an address, a date, or a sex.
_OTHER = re.compile(
    r".*@.*|(19|20)\d\d[-/.年]\d\d?[-/.月]\d\d?日?"
    r"|[0-3]?\d[-/. ]([0-3]?\d|[a-z]{3,9})[-/. ]\d\d(\d\d)?"
    r"|[fmw男女]|female|male|girl|boy|[男女][子性]"
)
_NOT_PEOPLE = words("points possible")  # the second row of a Canvas gradebook


def role_of(heading: str) -> PersonRole | None:
    return "serial" if heading.strip() in ("#", "№") else _ROLES.get(fold(heading))


@dataclass(frozen=True)
class RosterEntry:
    name: str
    student_id: str | None
    row: int
    group: str = ""


@dataclass(frozen=True)
class Roster:
    entries: list[RosterEntry]
    notes: list[Message]
    preview: Preview


def check_roster_size(people: int) -> None:
    if people > MAX_PEOPLE:
        raise TooLargeError("A roster holds at most {limit} people.", limit=MAX_PEOPLE)


def read_roster(
    data: bytes,
    name: str,
    *,
    encoding: str | None = None,
    sheet: str | None = None,
    layout: str | None = None,
) -> Roster:
    given = parse_layout(layout, _ROSTER_ROLES)
    table = read_table(
        data,
        name,
        encoding,
        sheet,
        turned=given.turned,
        prefer=_by_headings,
        max_columns=MAX_COLUMNS,
    )
    found, roles = _by_headings(table) or (None, {})
    if (header := given.header_in(table, found)) != found:
        roles = {} if header is None else _roles_in_row(table, header)
    first_row = 0 if header is None else header + 1
    check_roster_size(len(table) - first_row)
    roles = given.apply(roles or _by_content(table, first_row), table)
    preview = preview_of(table, header, roles, _ROSTER_ROLES)
    words_on_top = sum(
        not (ID.fullmatch(one.strip()) or _is_other(one)) for one in table.top[0] if one
    )
    try:
        if len(table) == 1 and header is None and words_on_top > 2 and not given.columns:
            raise InvalidError("The names are all on one line. Give each person a line.")
        entries = _entries(table, first_row, roles)
    except InvalidError as error:
        raise LayoutError(error.message, preview, error.problems) from None
    headings = [""] * table.width if header is None else table.top[header]
    unread = {at: headings[at] for at in table.used_columns() if at not in roles}
    return Roster(entries, table.notes + unread_notes(unread), preview)


def _by_headings(table: Table) -> tuple[int, dict[int, str]] | None:
    found = []
    for index, row in enumerate(table.top):
        known = len(set(map(role_of, row)) - {None})
        roles = _roles_in_row(table, index)
        # Further down, a lone word such as "Student" may be somebody's name.
        if roles and (known > 1 or index == 0 or _SAYS_NAME.search(fold(row[min(roles)]))):
            found.append((known, (index, roles)))
    return max(found, key=lambda one: one[0])[1] if found else None


def _roles_in_row(table: Table, header: int) -> dict[int, str]:
    at = {role_of(heading): column for column, heading in list(enumerate(table.top[header]))[::-1]}
    if "first" in at and "last" in at:
        at.pop("name", None)
    elif not at.keys() & {"name", "first", "last"} and "email" in at:
        at["name"] = at["email"]
    if not (roles := {at[role]: str(role) for role in at if role in PERSON_ROLES}):
        return {}
    if "id" not in at and "serial" in at:
        # Numbers in class serve as ids, unless several classes share the list.
        cells = table.column(at["serial"])[header + 1 :].tolist()
        roles |= {at["serial"]: "id"} if len(set(cells)) == len(cells) else {}
    groups = [column for column, heading in enumerate(table.top[header]) if fold(heading) in _GROUP]
    return roles | dict.fromkeys(groups[:1], "group")


def _by_content(table: Table, first_row: int) -> dict[int, str]:
    """Without a header, a column with digits in every cell has the ids, and words are names."""
    ids, names = [], []
    for column in table.used_columns():
        cells = [table.texts[one] for one in table.column(column)[first_row:] if one]
        if not cells or 2 * sum(map(_is_other, cells)) > len(cells):
            continue
        cells = [cell.strip() for cell in cells]
        if all(map(ID.fullmatch, cells)):
            ids += [(column, cells)] if len(set(cells)) > len(cells) / 2 else []
        elif 3 * len(set(cells)) > len(cells):
            names.append((column, cells))
    # "Sato, Ken" is one name, but what follows "Ken Sato" in another cell is something else.
    whole = names and table.delimiter != "," and all(len(one.split()) > 1 for one in names[0][1])
    names = (
        names[: 1 if whole else 2]
        or [one for one in ids if not all(map(_NUMBER.fullmatch, one[1]))][:1]
    )
    roles = {column: "name" for column, _ in names}
    roles |= {column: "id" for column, _ in [one for one in ids if one not in names][:1]}
    return roles or {table.width - 1: "name"}


def _is_other(cell: str) -> bool:
    return isinstance(cell, DateCell) or bool(_OTHER.fullmatch(plain(cell[:MAX_NAME_LENGTH])))


def _entries(table: Table, first_row: int, roles: dict[int, str]) -> list[RosterEntry]:
    names = [at for role in ("first", "name", "last") for at in roles if roles[at] == role]
    numbers = [at for at in roles if roles[at] == "id"]
    groups = [at for at in roles if roles[at] == "group"]
    if not names:
        raise InvalidError(
            "No column holds names. Add one, or take the column of student numbers for the names."
        )
    is_split = any(roles[at] != "name" for at in names)
    joiner = ", " if table.delimiter == "," and not is_split else " "
    entries, problems = [], []
    ids: dict[str, RosterEntry] = {}
    for index in range(first_row, len(table)):
        row = table.row(index)
        parts = [part for at in names if (part := " ".join(row[at].split()))]
        if is_split and _JAPANESE_OR_CHINESE.search("".join(parts)):
            parts.reverse()
        number = "-".join(filter(None, (tidy_id(row[at]) for at in numbers)))
        group = " ".join(word for at in groups for word in tidy_id(row[at]).split())
        where = int(table.row_numbers[index])
        entry = RosterEntry(joiner.join(parts), number or None, where, group)
        if fold(entry.name) in _NOT_PEOPLE:
            continue
        first = ids.setdefault(number, entry) if number else entry
        if why := _fault(entry, first, [row[at] for at in roles]):
            problems.append(Problem(table.where(index), why))
        entries.append(entry)
    if problems:
        raise InvalidError("Some rows of the roster cannot be used.", problems=problems)
    if not entries:
        raise InvalidError("The roster has no names. Give each person a line.")
    return entries


def _fault(entry: RosterEntry, first: RosterEntry, used: list[str]) -> Message | None:
    if not entry.name:
        return Message("Type the person's name, or delete the row.")
    if any(isinstance(cell, DateCell | ErrorCell) or is_rounded_id(cell) for cell in used):
        return Message("The spreadsheet has changed a cell. Format it as text and type it again.")
    for text in (entry.name, entry.student_id or "", entry.group):
        if len(text) > MAX_NAME_LENGTH or CONTROL.search(text):
            return Message(
                "Keep a name or an id to one line of at most {limit} characters.",
                limit=MAX_NAME_LENGTH,
            )
    if plain(first.name) != plain(entry.name):
        return Message(
            'The id "{id}" is also in row {row}. Give each person their own.',
            id=brief(entry.student_id or ""),
            row=first.row,
        )
    return None
