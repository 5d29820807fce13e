"""Mark a guest's attempt that came straight after another from the same browser."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.add_column("attempts", sa.Column("same_browser", sa.Boolean()))
