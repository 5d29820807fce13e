"""Marking the attempts of LMS students for the worker to look at. See results/changes.py."""

from sqlalchemy import ColumnElement, Connection, insert, select

from hakari.models import Attempt
from hakari.models.lti import Learner, Watch


def watch(connection: Connection, among: ColumnElement[bool]) -> None:
    """Call this in the transaction that starts an attempt, or changes one that had ended."""
    theirs = select(Attempt.pk).join(Learner, Learner.examinee_id == Attempt.examinee_id)
    new = insert(Watch).from_select(["attempt_pk"], theirs.where(among, ~Attempt.preview))
    connection.execute(new)
