"""Store what a step showed and what was answered as JSON, with marks, and version each result"""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

JSON = sa.JSON(none_as_null=True)
SHOWN = """CASE CAST(option_order AS TEXT) WHEN '[]' THEN '{}'
    ELSE '{"order": ' || CAST(option_order AS TEXT) || '}' END"""


def upgrade() -> None:
    connection = op.get_bind()
    # Bit i of the old choice stood for the author's option i.
    bits = range(
        max(connection.scalar(sa.text("SELECT max(choice) FROM steps")) or 0, 1).bit_length()
    )
    chosen = f"CASE choice {' '.join(f'WHEN {1 << i} THEN {i}' for i in bits)} END"
    listed = " || ".join(f"CASE WHEN choice & {1 << i} > 0 THEN ', {i}' ELSE '' END" for i in bits)
    on_sqlite = connection.dialect.name == "sqlite"
    quote = "json_quote" if on_sqlite else "to_json"
    answer = f"""CASE
        WHEN choice IS NOT NULL THEN '{{"choice": [' || substr({listed}, 3) || ']}}'
        WHEN text IS NOT NULL THEN '{{"text": ' || {quote}(text) || '}}'
        WHEN correct IS NOT NULL THEN '{{}}' END"""
    (_copy_steps if on_sqlite else _alter_steps)(answer, chosen)

    for table in ("attempts", "former_results"):
        for name in ("marks", "max_marks"):
            op.add_column(table, sa.Column(name, sa.Integer(), nullable=False, server_default="0"))
    op.add_column(
        "attempts", sa.Column("version", sa.Integer(), nullable=False, server_default="0")
    )
    op.execute(
        "UPDATE attempts SET marks = correct, max_marks = answered"
        if on_sqlite
        # An UPDATE would leave PostgreSQL's table twice its size, and slower to read.
        else "ALTER TABLE attempts ALTER marks TYPE integer USING correct, "
        "ALTER max_marks TYPE integer USING answered"
    )
    op.execute(
        "UPDATE former_results SET marks = correct, "
        "max_marks = (SELECT answered FROM attempts WHERE attempts.pk = attempt_pk)"
    )


def _alter_steps(answer: str, chosen: str) -> None:
    """One ALTER TABLE rewrites the table once, and each USING sees the row as it was."""
    op.execute(
        f"""ALTER TABLE steps
        ALTER option_order TYPE json USING CAST({SHOWN} AS json),
        ALTER text TYPE json USING CAST({answer} AS json),
        ALTER choice TYPE integer USING {chosen},
        ALTER correct TYPE integer USING CAST(correct AS integer),
        ADD max_marks integer NOT NULL DEFAULT 1"""
    )
    op.alter_column("steps", "max_marks", server_default=None)
    names = {"option_order": "shown", "text": "answer", "choice": "chosen", "correct": "marks"}
    for old, new in names.items():
        op.alter_column("steps", old, new_column_name=new)


def _copy_steps(answer: str, chosen: str) -> None:
    """SQLite would rewrite the table for each column that is dropped."""
    op.rename_table("steps", "old_steps")
    op.create_table(
        "steps",
        sa.Column("attempt_pk", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("item_pk", sa.Integer(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("scored", sa.Boolean(), nullable=False),
        sa.Column("counted", sa.Boolean(), nullable=False),
        sa.Column("marks", sa.Integer()),
        sa.Column("max_marks", sa.Integer(), nullable=False),
        sa.Column("chosen", sa.Integer()),
        sa.Column("shown", JSON, nullable=False),
        sa.Column("answer", JSON),
        sa.Column("answered_at", sa.DateTime(timezone=True)),
        sa.Column("key_revision", sa.Integer()),
        sa.Column("theta", sa.Double()),
        sa.Column("se", sa.Double()),
        sa.ForeignKeyConstraint(
            ["attempt_pk"], ["attempts.pk"], name=op.f("fk_steps_attempt_pk"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["item_pk"], ["items.pk"], name=op.f("fk_steps_item_pk")),
        sa.PrimaryKeyConstraint("attempt_pk", "position", name=op.f("pk_steps")),
        sqlite_with_rowid=False,
    )
    op.execute(
        "INSERT INTO steps SELECT attempt_pk, position, item_pk, revision, scored, counted, "
        f"correct, 1, {chosen}, {SHOWN}, {answer}, answered_at, key_revision, theta, se "
        "FROM old_steps"
    )
    op.drop_table("old_steps")
    op.create_index(
        "ix_steps_item_pk_counted_revision", "steps", ["item_pk", "counted", "revision"]
    )
