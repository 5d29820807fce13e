"""Let a roster carry groups, and flag an item that is unfair to one."""

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    op.add_column("examinees", sa.Column("group", sa.Text(), nullable=False, server_default=""))
    with op.batch_alter_table("flags") as table:
        table.add_column(sa.Column("group", sa.Text()))
        table.drop_constraint(op.f("ck_flags_kind"), type_="check")
        table.create_check_constraint(
            op.f("ck_flags_kind"), "kind IN ('wrong_key', 'drift', 'no_discrimination', 'unfair')"
        )
