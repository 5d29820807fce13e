"""Record why attempts end, who may start after the closing, and which questions a test may ask"""

from datetime import timedelta

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

TIME, JSON = sa.DateTime(timezone=True), sa.JSON(none_as_null=True)


def upgrade() -> None:
    op.add_column("attempts", sa.Column("deadline_cause", sa.Text()))
    for name in ("reopened_until", "late_answer_at", "retake_until"):
        op.add_column("attempts", sa.Column(name, TIME))
    op.add_column("allowances", sa.Column("retake_until", TIME))
    for name in ("reserved", "known_revisions"):
        op.add_column("tests", sa.Column(name, JSON))
    op.execute("UPDATE attempts SET reopened_until = deadline WHERE reopened_at IS NOT NULL")
    _fill_deadline_causes(op.get_bind())
    _limit_tests_of_former_colleagues(op.get_bind())


def _fill_deadline_causes(connection: sa.Connection) -> None:
    unfinished = sa.text(
        "SELECT a.pk, a.started_at, a.deadline, a.reopened_at, t.time_limit_seconds "
        "FROM attempts a JOIN tests t ON t.id = a.test_id "
        "WHERE a.ended_at IS NULL AND a.deadline IS NOT NULL"
    ).columns(started_at=TIME, deadline=TIME)
    causes = [
        {"pk": pk, "cause": "time" if reopened or _used_up(limit, end - start) else "closing"}
        for pk, start, end, reopened, limit in connection.execute(unfinished)
    ]
    if causes:
        store = sa.text("UPDATE attempts SET deadline_cause = :cause WHERE pk = :pk")
        connection.execute(store, causes)


def _used_up(limit_seconds: int | None, length: timedelta) -> bool:
    return limit_seconds is not None and length.total_seconds() >= limit_seconds


def _limit_tests_of_former_colleagues(connection: sa.Connection) -> None:
    cut_off = sa.text(
        "SELECT t.id, t.bank_id FROM tests t "
        "JOIN banks b ON b.id = t.bank_id JOIN users u ON u.id = t.owner_id "
        "WHERE u.role <> 'admin' AND b.owner_id <> u.id AND NOT EXISTS "
        "(SELECT 1 FROM bank_shares s WHERE s.bank_id = b.id AND s.user_id = u.id)"
    )
    items = sa.text("SELECT pk, revision FROM items WHERE bank_id = :bank_id")
    tests = sa.table("tests", sa.column("id"), sa.column("known_revisions", JSON))
    for test_id, bank_id in connection.execute(cut_off).all():
        known = [list(row) for row in connection.execute(items, {"bank_id": bank_id})]
        connection.execute(tests.update().filter_by(id=test_id).values(known_revisions=known))
