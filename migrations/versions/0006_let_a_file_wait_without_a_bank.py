"""Let a roster, or a file to analyse, wait for its preview without a bank"""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    with op.batch_alter_table("waiting_files") as table:
        table.alter_column("bank_id", existing_type=sa.Text(), nullable=True)
