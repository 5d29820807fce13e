"""Storing what a run found: its report, its flags and, if it passed, its set."""

from dataclasses import asdict
from datetime import datetime
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from hakari.irt.recalibration.run import Outcome
from hakari.messages import Message
from hakari.models import Bank, BankItem, Flag, Job, User
from hakari.services.audit import recording
from hakari.services.banks import parameter_sets
from hakari.services.banks.parameter_sets import Entry
from hakari.services.calibration import publishing, runs
from hakari.services.calibration.snapshot import Snapshot
from hakari.services.items import flags
from hakari.services.jobs import jobs

# Values from another bank give way once this bank's own are nearly as well known.
_NEARLY = 1.25


def conclude(
    session: Session, bank: Bank, run: Job, saw: Snapshot, outcome: Outcome, now: datetime
) -> None:
    """The caller holds the bank's lock and the run's lease."""
    run.base_set_id, run.report = saw.set_id, _report(saw, outcome)
    flags.replace(session, bank, _flags(session, bank, saw, outcome, now))
    reason = outcome.reason
    if outcome.passed:
        reason = _overtaken(bank, saw) or _propose(session, bank, run, saw, outcome, now)
    jobs.end(run, succeeded=True, reason=reason, now=now)
    if not run.published:
        detail = Message("A calibration was not put in use. {reason}", reason=reason)
        recording.record(
            session, "parameters", detail, user=_asker(session, run), bank_id=bank.id, now=now
        )
    if bank.marks_version != saw.marks_version:
        runs.repeat_run(session, bank, run, now)


def _overtaken(bank: Bank, saw: Snapshot) -> Message | None:
    if bank.marks_version != saw.marks_version:
        return Message("Marks changed while this run was under way, so its values were not used.")
    if bank.rolled_back and bank.live_set_id != saw.set_id:
        return Message("The set in use changed during this calibration, so it stays.")
    return None


def _propose(
    session: Session, bank: Bank, run: Job, saw: Snapshot, outcome: Outcome, now: datetime
) -> Message:
    run.proposed_set_id = parameter_sets.add_set(
        session,
        bank,
        {pk: _entry(outcome, index, saw.live[index]) for index, pk in enumerate(saw.item_pks)},
        origin="calibration",
        last_cohort=saw.last_cohort,
        marks_version=saw.marks_version,
        now=now,
    ).id
    if bank.needs_approval or (bank.rolled_back and run.user_id is None):
        publishing.withdraw_proposals(session, bank)
        run.awaiting_approval = True
        if bank.needs_approval:
            return Message("The new values passed the check, and wait for approval.")
        return Message(
            "The new values passed the check. An earlier set was put in use by hand, so they "
            "wait for approval."
        )
    publishing.publish_proposal(session, bank, run, user=_asker(session, run), now=now)
    return outcome.reason


def _asker(session: Session, run: Job) -> User | None:
    return session.get(User, run.user_id) if run.user_id else None


def _entry(outcome: Outcome, index: int, live: Entry) -> Entry:
    new, b_sd = outcome.parameters, float(outcome.b_sd[index])
    if live.inherited and b_sd > _NEARLY * live.b_sd:
        return live
    a, b, c = float(new.a[index]), float(new.b[index]), float(new.c[index])
    return Entry(live.counts_from, a, b, c, b_sd, provisional=not outcome.settled[index])


def _flags(
    session: Session, bank: Bank, saw: Snapshot, outcome: Outcome, now: datetime
) -> list[Flag]:
    """Not for an item that was retired, or that was edited while the run was under way."""
    in_use = select(BankItem.pk, BankItem.revision).filter_by(bank_id=bank.id, retired_at=None)
    revisions = dict(session.execute(in_use).all())
    return [
        Flag(
            item_pk=saw.item_pks[flag.item],
            kind=flag.kind,
            detail=flag.detail,
            suggested_option=flag.option,
            raised_at=now,
        )
        for flag in outcome.flags
        if revisions.get(saw.item_pks[flag.item]) == saw.revisions[flag.item]
    ]


def _report(saw: Snapshot, outcome: Outcome) -> dict[str, Any]:
    responses = saw.evidence.responses
    return {
        "verdict": outcome.status,
        "attempts": responses.n_persons,
        "answers": len(responses.marks),
        "iterations": outcome.iterations,
        "scores": asdict(outcome.scores) if outcome.scores else None,
        "against_priors": outcome.against_priors,
        "up_to_date": outcome.up_to_date,
        "mean_shift": outcome.mean_shift,
        "moved": [
            {"code": saw.codes[move.item], "before": move.before, "after": move.after}
            for move in outcome.movers
        ],
        "cohorts": [asdict(cohort) for cohort in outcome.cohorts],
        "set_aside": outcome.set_aside,
        "flagged": [{"code": saw.codes[flag.item], "kind": flag.kind} for flag in outcome.flags],
    }
