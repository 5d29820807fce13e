"""Store the key by which names are matched, and what a rollback needs to know"""

import sqlalchemy as sa
from alembic import op

from hakari.questions.characters import name_key

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.drop_index("ix_attempts_test_id_name_pk", "attempts")
    op.drop_index("ix_examinees_class_id", "examinees")
    _add_name_key("attempts", "pk")
    _add_name_key("examinees", "id")
    op.create_index("ix_attempts_test_id_name_key_pk", "attempts", ["test_id", "name_key", "pk"])
    op.create_index("ix_examinees_class_id_name_key", "examinees", ["class_id", "name_key"])

    op.add_column("publications", sa.Column("origin", sa.Text(), nullable=False, server_default=""))
    op.execute("""
        UPDATE publications SET origin = CASE
            WHEN pk IN (SELECT min(pk) FROM publications GROUP BY set_id)
            THEN (SELECT origin FROM parameter_sets WHERE id = publications.set_id)
            ELSE 'rollback' END
    """)

    op.add_column(
        "items",
        sa.Column("key_corrected_after_set", sa.Integer(), nullable=False, server_default="0"),
    )
    _find_corrections()


def _find_corrections() -> None:
    """Only the audit log tells of the keys that were corrected so far."""
    connection = op.get_bind()
    events = sa.text("""
        SELECT bank_id, detail, (
            SELECT coalesce(max(number), 0) FROM parameter_sets s
            WHERE s.bank_id = e.bank_id AND s.created_at < e.at
        ) FROM audit_events e WHERE action = 'key' AND CAST(detail AS TEXT) LIKE :text ORDER BY pk
    """).columns(detail=sa.JSON)
    note = sa.text(
        "UPDATE items SET key_corrected_after_set = :number WHERE bank_id = :bank AND code = :code"
    )
    corrected = connection.execute(events, {"text": "%was corrected. Marks that became right%"})
    for bank, detail, number in corrected.all():
        connection.execute(note, {"number": number, "bank": bank, "code": detail["values"]["code"]})


def _add_name_key(table: str, key: str) -> None:
    op.add_column(table, sa.Column("name_key", sa.Text(), nullable=False, server_default=""))
    connection = op.get_bind()
    rows = connection.execute(sa.text(f"SELECT {key}, name FROM {table}"))
    if values := [{"row": row, "name_key": name_key(name)} for row, name in rows]:
        fill = sa.text(f"UPDATE {table} SET name_key = :name_key WHERE {key} = :row")
        connection.execute(fill, values)
