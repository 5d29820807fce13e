"""Let a flag suggest an answer of any kind, in place of the key or beside it."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.add_column("flags", sa.Column("suggested", sa.JSON(none_as_null=True)))
    op.add_column(
        "flags", sa.Column("key_is_right", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    flags = sa.table("flags", sa.column("suggested_option"), sa.column("suggested", sa.JSON))
    options = sa.select(flags.c.suggested_option).where(flags.c.suggested_option.is_not(None))
    for option in op.get_bind().scalars(options.distinct()).all():
        with_it = flags.update().where(flags.c.suggested_option == option)
        op.execute(with_it.values(suggested={"choice": [option]}))
    op.drop_column("flags", "suggested_option")
