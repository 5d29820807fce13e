"""Keep the questions that each attempt's score is out of, and a test's linear scale"""

from hashlib import blake2b
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"

JSON = sa.JSON(none_as_null=True)


def upgrade() -> None:
    domains = op.create_table(
        "domains",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("bank_id", sa.Text(), nullable=False),
        sa.Column("item_pks", JSON, nullable=False),
        sa.ForeignKeyConstraint(
            ["bank_id"], ["banks.id"], name=op.f("fk_domains_bank_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_domains")),
    )
    op.create_index(op.f("ix_domains_bank_id"), "domains", ["bank_id"])
    op.add_column("tests", sa.Column("scale", JSON, nullable=True))
    op.add_column("attempts", sa.Column("domain_id", sa.Text(), nullable=False, server_default=""))

    connection, stored = op.get_bind(), set()
    query = sa.text("SELECT id, bank_id, feedback, rules, reserved, known_revisions FROM tests")
    tests = connection.execute(query.columns(rules=JSON, reserved=JSON, known_revisions=JSON)).all()
    reserved = {(test.bank_id, pk) for test in tests for pk in test.reserved or ()}
    for test in tests:
        asked = sa.text(
            "SELECT DISTINCT item_pk, scored FROM steps JOIN attempts ON pk = attempt_pk "
            "WHERE test_id = :id"
        )
        if not (steps := connection.execute(asked, {"id": test.id}).all()):
            continue
        # What it could ask at the time is not on record, but includes what it did ask.
        pks = sorted(_askable(test, reserved) | {pk for pk, scored in steps if scored})
        domain_id = blake2b(f"{test.bank_id}{pks}".encode(), digest_size=10).hexdigest()
        if domain_id not in stored:
            stored.add(domain_id)
            op.bulk_insert(domains, [{"id": domain_id, "bank_id": test.bank_id, "item_pks": pks}])
        connection.execute(
            sa.text("UPDATE attempts SET domain_id = :domain_id WHERE test_id = :id"),
            {"domain_id": domain_id, "id": test.id},
        )


def _askable(test: Any, reserved: set[tuple[str, int]]) -> set[int]:
    in_use = sa.text("SELECT pk, code FROM items WHERE bank_id = :id AND retired_at IS NULL")
    items, form = op.get_bind().execute(in_use, {"id": test.bank_id}), test.rules.get("form")
    pks = {pk for pk, code in items if not form or code in form}
    if test.known_revisions is not None:
        pks &= {pk for pk, _ in test.known_revisions}
    if test.reserved is not None:
        return pks & set(test.reserved)
    shows_keys = test.feedback in ("review", "each")
    return {pk for pk in pks if not (shows_keys and (test.bank_id, pk) in reserved)}
