"""Move the records of calibrations and analyses out of the job row. Each keeps its job's id."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

_JSON = sa.JSON(none_as_null=True)
_RESULTS = ("report", "base_set_id", "proposed_set_id", "awaiting_approval", "published")
_MOVED = ("bank_id", "user_id", "options", *_RESULTS)


def upgrade() -> None:
    _move_calibrations()
    _move_analyses()
    op.add_column("jobs", sa.Column("queue", sa.Text()))
    op.add_column("jobs", sa.Column("is_unique", sa.Boolean()))
    op.execute(
        "UPDATE jobs SET queue = coalesce(bank_id, user_id), is_unique = (kind = 'calibration')"
    )
    op.execute("UPDATE jobs SET reason = NULL WHERE status = 'succeeded'")
    op.drop_index("ix_jobs_unfinished", "jobs")
    op.drop_index("ix_jobs_bank_id", "jobs")
    with op.batch_alter_table("jobs") as table:
        table.drop_constraint(op.f("ck_jobs_kind"), type_="check")
        for column in (*_MOVED, "file"):
            table.drop_column(column)
        table.alter_column("reason", new_column_name="error")
        table.alter_column("queue", nullable=False)
        table.alter_column("is_unique", nullable=False)
    unfinished = sa.text("is_unique AND status IN ('queued', 'running')")
    op.create_index(
        "ix_jobs_unfinished",
        "jobs",
        ["queue", "status"],
        unique=True,
        sqlite_where=unfinished,
        postgresql_where=unfinished,
    )


def _move_calibrations() -> None:
    op.create_table(
        "calibrations",
        sa.Column("id", sa.Text(), sa.ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
        sa.Column(
            "bank_id",
            sa.Text(),
            sa.ForeignKey("banks.id", ondelete="CASCADE"),
            nullable=False,
            index=True,
        ),
        sa.Column("user_id", sa.Text(), sa.ForeignKey("users.id")),
        sa.Column("options", _JSON, nullable=False),
        sa.Column("verdict", _JSON),
        sa.Column("report", _JSON),
        sa.Column("base_set_id", sa.Text(), sa.ForeignKey("parameter_sets.id")),
        sa.Column("proposed_set_id", sa.Text(), sa.ForeignKey("parameter_sets.id")),
        sa.Column("awaiting_approval", sa.Boolean(), nullable=False),
        sa.Column("published", sa.Boolean(), nullable=False),
    )
    columns = ", ".join(("id", *_MOVED))
    op.execute(
        f"INSERT INTO calibrations ({columns}, verdict) "
        f"SELECT {columns}, CASE WHEN status = 'succeeded' THEN reason END "
        "FROM jobs WHERE kind = 'calibration'"
    )


def _move_analyses() -> None:
    analyses = op.create_table(
        "analyses",
        sa.Column("id", sa.Text(), sa.ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("user_id", sa.Text(), sa.ForeignKey("users.id"), nullable=False, index=True),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("language", sa.Text(), nullable=False),
        sa.Column("options", _JSON, nullable=False),
        sa.Column("problems", _JSON, nullable=False),
        sa.Column("file", sa.LargeBinary()),
        sa.Column("report", sa.LargeBinary()),
    )
    connection = op.get_bind()
    one = sa.text("SELECT user_id, status, options, report, file FROM jobs WHERE id = :id")
    one = one.columns(options=_JSON, report=_JSON, file=sa.LargeBinary())
    # One at a time, since each may hold a file of 20 MB.
    for job_id in connection.scalars(sa.text("SELECT id FROM jobs WHERE kind = 'analysis'")).all():
        job = connection.execute(one, {"id": job_id}).one()
        row = {
            "id": job_id,
            "user_id": job.user_id,
            "name": job.options["name"],
            "language": job.options["language"],
            "options": job.options["reading"],
            "problems": job.report["problems"] if job.report else [],
            "report" if job.status == "succeeded" else "file": job.file,
        }
        connection.execute(analyses.insert(), row)
