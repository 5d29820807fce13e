"""Getting grades to a platform, whatever fails on the way.

A grade is leased while it is sent, so only one request for it is under way. Each try has a later
timestamp than the last, so the platform refuses one that was held up and arrives out of turn.
"""

import asyncio
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import urlsplit

from sqlalchemy import ColumnElement, and_, or_, select
from sqlalchemy.orm import Session

from hakari.db.database import Database
from hakari.models.lti import Activity, Course, Grade, Learner
from hakari.services.lti.access import Access
from hakari.services.lti.calls import SECONDS, CallError

_AT_ONCE = 8
_LEASE = timedelta(seconds=2 * SECONDS + 2)  # longer than getting a token and sending can take
_SECOND = timedelta(seconds=1)  # Moodle compares timestamps in whole seconds
_LONGEST_WAIT = timedelta(minutes=15)
_LONGEST_WAIT_AFTER_REFUSAL = timedelta(days=1)
_MOST_REFUSALS = 18  # which takes about a week

# For each outcome: activityProgress and gradingProgress. All but the first empty the cell.
_PROGRESS = {
    "graded": ("Completed", "FullyGraded"),
    "incomplete": ("Submitted", "PendingManual"),
    "under_way": ("InProgress", "Pending"),
    "none": ("Initialized", "NotReady"),
}


@dataclass(frozen=True)
class _ScorePost:
    key: tuple[str, str]
    revision: int
    timestamp: datetime
    announced_before: datetime | None
    url: str
    score: dict[str, Any]


def _is_due(now: datetime) -> ColumnElement[bool]:
    return and_(
        Grade.due_at <= now,
        or_(Grade.leased_until.is_(None), Grade.leased_until <= now),
        or_(Grade.timestamp.is_(None), Grade.timestamp <= now - _SECOND),
    )


def platforms_due(session: Session, now: datetime) -> list[str]:
    due = Activity.id.in_(select(Grade.activity_id).where(_is_due(now)))
    return list(session.scalars(select(Course.platform_id).join(Activity).where(due).distinct()))


async def send_some(access: Access) -> list[CallError | None]:
    """Gives how each try ended."""
    database = access.database
    posts = await asyncio.to_thread(_lease, database, access.platform_id, access.clock())
    if not posts:
        return []
    errors: list[CallError | None]
    try:
        await access.renew()
    except CallError as error:
        errors = [error] * len(posts)
    else:
        errors = await asyncio.gather(*(_send(access, post) for post in posts))
    await asyncio.to_thread(_settle, database, posts, errors, access.clock())
    return errors


async def _send(access: Access, post: _ScorePost) -> CallError | None:
    try:
        media_type = "application/vnd.ims.lis.v1.score+json"
        await access.call(post.url, media_type=media_type, document=post.score)
    except CallError as error:
        return error
    return None


def _lease(database: Database, platform_id: str, now: datetime) -> list[_ScorePost]:
    query = (
        select(Grade, Activity.line_item_url, Learner.subject)
        .join_from(Grade, Activity)
        .join(Course)
        .join(Learner, Learner.examinee_id == Grade.examinee_id)
        .where(Course.platform_id == platform_id, _is_due(now))
        .order_by(Grade.due_at)
        .limit(_AT_ONCE)
        .with_for_update(of=Grade, skip_locked=True)
    )
    with database.writing() as session:
        return [
            _post_of(grade, str(url), subject, now)
            for grade, url, subject in session.execute(query)
        ]


def _post_of(grade: Grade, line_item_url: str, subject: str, now: datetime) -> _ScorePost:
    announced = grade.announced_at
    grade.timestamp, grade.leased_until = now, now + _LEASE
    grade.announced_at = grade.submitted_at or announced
    activity_progress, grading_progress = _PROGRESS[grade.outcome]
    score: dict[str, Any] = {
        "userId": subject,
        "timestamp": now.isoformat(timespec="milliseconds"),
        "activityProgress": activity_progress,
        "gradingProgress": grading_progress,
        "scoreMaximum": 100,
        # Or Canvas would count each retry and each correction as another attempt.
        "https://canvas.instructure.com/lti/submission": {
            "new_submission": grade.announced_at != announced
        },
    }
    if grade.submitted_at:
        score["scoreGiven"] = grade.score
        score["submission"] = {"submittedAt": grade.submitted_at.isoformat(timespec="milliseconds")}
    if grade.outcome == "incomplete":
        score["comment"] = "Incomplete: time ran out, so there is no score."
    parts = urlsplit(line_item_url)
    url = parts._replace(path=f"{parts.path.rstrip('/')}/scores").geturl()
    key = (grade.activity_id, grade.examinee_id)
    return _ScorePost(key, grade.revision, now, announced, url, score)


def _settle(
    database: Database, posts: list[_ScorePost], errors: list[CallError | None], now: datetime
) -> None:
    with database.writing() as session:
        for post, error in sorted(zip(posts, errors, strict=True), key=lambda one: one[0].key):
            grade = session.get(Grade, post.key, with_for_update=True)
            if grade is None or grade.timestamp != post.timestamp:
                continue  # erased, or another worker has taken over
            grade.leased_until = None
            if error and not error.may_have_acted:
                grade.announced_at = post.announced_before
            if grade.revision != post.revision:
                continue  # a newer one is waiting
            grade.failure = error.message if error else None
            if error is None:
                grade.status, grade.due_at = "arrived", None
            elif error.is_refusal:
                grade.refusals += 1
                grade.due_at = now + min(_SECOND * 3**grade.refusals, _LONGEST_WAIT_AFTER_REFUSAL)
                if grade.refusals >= _MOST_REFUSALS:
                    grade.status, grade.due_at = "refused", None
            else:
                grade.tries += 1
                grade.due_at = now + wait_after(grade.tries)


def wait_after(failures: int) -> timedelta:
    return min(_SECOND * 1.5 ** min(failures - 1, 20), _LONGEST_WAIT)
