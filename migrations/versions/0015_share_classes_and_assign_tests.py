"""Give a test several classes and a purpose, share classes, and archive both."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def _key(
    name: str, parent: str, ondelete: str | None = "CASCADE", index: bool = False
) -> sa.Column:
    points_to = sa.ForeignKey(parent, ondelete=ondelete)
    return sa.Column(name, sa.Text(), points_to, primary_key=True, index=index)


def upgrade() -> None:
    op.create_table(
        "assignments",
        _key("test_id", "tests.id"),
        _key("class_id", "classes.id", ondelete=None, index=True),
        sa.Column("position", sa.Integer(), nullable=False),
    )
    op.create_table(
        "class_shares", _key("class_id", "classes.id"), _key("user_id", "users.id", index=True)
    )
    op.execute(
        "INSERT INTO assignments (test_id, class_id, position) "
        "SELECT id, class_id, 0 FROM tests WHERE class_id IS NOT NULL"
    )
    op.drop_index("ix_tests_class_id", "tests")
    with op.batch_alter_table("tests") as table:
        table.drop_column("class_id")
        table.add_column(sa.Column("purpose", sa.Text()))
        table.add_column(sa.Column("archived_at", sa.DateTime(timezone=True)))
    op.add_column("classes", sa.Column("archived_at", sa.DateTime(timezone=True)))
    op.add_column("examinees", sa.Column("moved_at", sa.DateTime(timezone=True)))
