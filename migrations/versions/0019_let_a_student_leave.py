"""Let a student leave a class and keep their results."""

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    op.add_column("examinees", sa.Column("left_at", sa.DateTime(timezone=True)))
