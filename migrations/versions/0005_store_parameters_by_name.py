"""Store a set's parameters by name, let a set hold only its changes, and let a job be cancelled"""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_NAMES = ("item_pk", "counts_from", "a", "b", "c", "b_sd", "provisional", "inherited")


def upgrade() -> None:
    op.add_column(
        "jobs", sa.Column("cancelled", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.add_column("parameter_sets", sa.Column("parent_id", sa.Text()))

    connection = op.get_bind()
    sets = sa.table("parameter_sets", sa.column("id"), sa.column("entries", sa.JSON()))
    for set_id in connection.scalars(sa.select(sets.c.id)).all():
        this = sets.c.id == set_id
        rows = connection.execute(sa.select(sets.c.entries).where(this)).scalar_one()
        named = dict(zip(_NAMES, zip(*rows, strict=True), strict=False))
        connection.execute(sets.update().where(this).values(entries=named))
