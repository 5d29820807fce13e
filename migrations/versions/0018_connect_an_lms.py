"""Keep LMSs, their courses and people, and the grades that go back to them."""

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"

TEXT, COUNT, TIME, JSON = sa.Text(), sa.Integer(), sa.DateTime(timezone=True), sa.JSON()


def _needed(kind, *names: str, **more: bool) -> list[sa.Column]:
    return [sa.Column(name, kind, nullable=False, **more) for name in names]


def _optional(kind, *names: str, **more: bool) -> list[sa.Column]:
    return [sa.Column(name, kind, **more) for name in names]


def _part_of(name: str, parent: str, kind=TEXT, **more: bool) -> sa.Column:
    return sa.Column(name, kind, sa.ForeignKey(parent, ondelete="CASCADE"), nullable=False, **more)


def upgrade() -> None:
    with op.batch_alter_table("tests") as table:
        table.add_column(sa.Column("lti_key", TEXT))
        table.drop_constraint(op.f("ck_tests_access"), type_="check")
        table.create_check_constraint(
            op.f("ck_tests_access"), "access IN ('open', 'roster', 'lti')"
        )
    op.create_index("ix_tests_lti_key", "tests", ["lti_key"])
    op.create_table(
        "lti_platforms",
        *_needed(TEXT, "id", primary_key=True),
        *_needed(TEXT, "name", "issuer", "client_id"),
        *_needed(JSON, "deployment_ids"),
        *_needed(TEXT, "auth_url", "token_url", "jwks_url"),
        *_needed(TIME, "created_at"),
    )
    op.create_table(
        "lti_invitations",
        *_needed(TEXT, "digest", primary_key=True),
        _part_of("user_id", "users.id"),
        *_needed(TIME, "expires_at"),
    )
    op.create_table(
        "lti_keys",
        *_needed(TEXT, "id", primary_key=True),
        *_needed(TEXT, "private_pem"),
        *_needed(TIME, "created_at"),
        *_optional(TIME, "retired_at"),
    )
    op.create_table(
        "lti_identities",
        *_needed(TEXT, "id", primary_key=True),
        _part_of("platform_id", "lti_platforms.id"),
        *_needed(TEXT, "subject"),
        _part_of("user_id", "users.id", index=True),
        *_needed(TIME, "created_at"),
        sa.UniqueConstraint("platform_id", "subject"),
    )
    op.create_table(
        "lti_courses",
        _part_of("class_id", "classes.id", primary_key=True),
        _part_of("platform_id", "lti_platforms.id"),
        *_needed(TEXT, "deployment_id"),
        *_needed(TEXT, "context_id", index=True),
        *_needed(JSON, "teacher_subjects"),
        *_optional(TEXT, "roster_url"),
        *_optional(TIME, "roster_at"),
        *_optional(TIME, "roster_due_at", index=True),
        *_needed(COUNT, "roster_tries"),
        *_optional(JSON, "roster_failure"),
    )
    op.create_table(
        "lti_learners",
        _part_of("examinee_id", "examinees.id", primary_key=True),
        _part_of("class_id", "lti_courses.class_id"),
        *_needed(TEXT, "subject"),
        *_optional(TIME, "launched_at"),
        sa.UniqueConstraint("class_id", "subject"),
    )
    op.create_table(
        "lti_activities",
        *_needed(TEXT, "id", primary_key=True),
        _part_of("class_id", "lti_courses.class_id"),
        *_needed(TEXT, "resource_link_id"),
        _part_of("test_id", "tests.id", index=True),
        *_needed(TEXT, "key_digest"),
        *_optional(TEXT, "line_item_url"),
        *_needed(TEXT, "test_stamp"),
        sa.UniqueConstraint("class_id", "resource_link_id", "test_id"),
    )
    op.create_table(
        "lti_visits",
        *_needed(TEXT, "digest", primary_key=True),
        *_needed(TEXT, "nonce", unique=True),
        *_needed(TEXT, "secret_digest"),
        _part_of("platform_id", "lti_platforms.id"),
        sa.Column("activity_id", TEXT, sa.ForeignKey("lti_activities.id", ondelete="SET NULL")),
        sa.Column(
            "examinee_id", TEXT, sa.ForeignKey("examinees.id", ondelete="SET NULL"), index=True
        ),
        *_optional(TEXT, "teacher_subject"),
        *_optional(JSON, "deep_linking"),
        *_needed(TIME, "expires_at", index=True),
    )
    op.create_table(
        "watches",
        *_needed(COUNT, "pk", primary_key=True),
        _part_of("attempt_pk", "attempts.pk", COUNT, index=True),
        *_optional(COUNT, "seen_version"),
    )
    op.create_table(
        "lti_grades",
        _part_of("activity_id", "lti_activities.id", primary_key=True),
        _part_of("examinee_id", "lti_learners.examinee_id", primary_key=True, index=True),
        *_needed(TEXT, "outcome"),
        *_optional(sa.Double(), "score"),
        *_optional(TIME, "submitted_at"),
        *_needed(COUNT, "revision"),
        *_needed(TEXT, "status"),
        *_optional(TIME, "due_at", index=True),
        *_optional(TIME, "leased_until", "timestamp", "announced_at"),
        *_needed(COUNT, "tries", "refusals"),
        *_optional(JSON, "failure"),
    )
