"""Keep a large key correction's work until it is done."""

import sqlalchemy as sa
from alembic import op

revision = "0020"
down_revision = "0019"


def upgrade() -> None:
    op.add_column("items", sa.Column("remarking", sa.JSON()))
    op.add_column("items", sa.Column("remarking_since", sa.DateTime(timezone=True)))
    op.create_index("ix_items_remarking_since", "items", ["remarking_since"])
