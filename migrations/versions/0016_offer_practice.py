"""Let a class practise on questions that are set aside from tests."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    parents = {"class_id": "classes.id", "bank_id": "banks.id", "user_id": "users.id"}
    op.create_table(
        "practice",
        *(sa.Column(name, sa.Text(), nullable=False) for name in parents),
        *(
            sa.ForeignKeyConstraint(
                [name], [parent], name=op.f(f"fk_practice_{name}"), ondelete="CASCADE"
            )
            for name, parent in parents.items()
        ),
        sa.PrimaryKeyConstraint("class_id", "bank_id", name=op.f("pk_practice")),
    )
    op.add_column(
        "items", sa.Column("practice", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.add_column("tests", sa.Column("practice_topic", sa.Text(), nullable=True))
