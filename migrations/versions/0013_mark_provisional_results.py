"""Mark a result that rests mostly on guessed difficulties."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    column = sa.Column("provisional", sa.Boolean(), nullable=False, server_default=sa.false())
    op.add_column("attempts", column)
