"""The usual headings of columns that describe a person, in rosters and response files."""

import re
from typing import Literal

from hakari.formats.tables.cells import fold, words
from hakari.messages import Message

Role = Literal["id", "serial", "name", "first", "last", "email", "group", "attempt", "other"]

PERSON_ROLES = {
    "name": Message("Name"),
    "first": Message("Given name"),
    "last": Message("Family name"),
    "id": Message("Student number"),
}
ID = re.compile(r"[^\s\d]*+\d\S*+")  # one word with a digit, which is no name

_HEADINGS: dict[Role, frozenset[str]] = {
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


def role_of(heading: str) -> Role | None:
    return "serial" if heading.strip() in ("#", "№") else _ROLES.get(fold(heading))
