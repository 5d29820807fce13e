"""One calibration, from a bank's stored answers to its stored verdict."""

from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from hakari.db.database import Database
from hakari.irt.estimation.fit import Method, Progress
from hakari.irt.recalibration.run import Outcome, recalibrate
from hakari.library.entries import Entry
from hakari.messages import Message
from hakari.models import Bank, BankItem, Calibration, Flag, User
from hakari.services.audit import recording
from hakari.services.banks import banks, parameter_sets
from hakari.services.calibration import publishing, runs
from hakari.services.calibration.cohorts import form_cohorts
from hakari.services.calibration.fairness import find_unfair
from hakari.services.calibration.snapshot import Snapshot, take_snapshot
from hakari.services.items import flags
from hakari.services.jobs import jobs

# Values inherited from another bank are kept until our own SD of b is within this ratio of theirs.
_INHERITED_SD_RATIO = 1.25


def calibrate_bank(database: Database, lease: jobs.Lease, progress: Progress) -> None:
    """The fit holds no transaction. Its whole result is stored in one, if the lease still holds."""
    with database.reading() as session:
        if (run := session.get(Calibration, lease.job_id)) is None:
            raise jobs.LeaseLostError
        bank_id, options = run.bank_id, dict(run.options)
    floors = options.pop("guessing", False)
    method = Method(**options, threads=1)  # which leaves the other cores to the examinees

    form_cohorts(database, lease, bank_id, datetime.now(UTC))
    snapshot = take_snapshot(database, bank_id)
    outcome = recalibrate(snapshot.evidence, method=method, floors=floors, progress=progress)
    outcome.flags.extend(find_unfair(database, bank_id, snapshot, outcome.parameters))

    with database.writing() as session:
        bank = banks.lock(session, bank_id)
        jobs.finish(session, lease, now := datetime.now(UTC))
        run = session.get_one(Calibration, lease.job_id)
        user = session.get(User, run.user_id) if run.user_id else None
        run.base_set_id, run.report = snapshot.set_id, _report(snapshot, outcome)
        flags.replace(session, bank, _flags(session, bank, snapshot, outcome, now))

        if not outcome.passed:
            run.verdict = outcome.reason
        elif stale := _why_stale(bank, snapshot):
            run.verdict = stale
        else:
            run.proposed_set_id = _add_set(session, bank, snapshot, outcome, now)
            if waiting := _why_approval_is_needed(bank, run):
                publishing.withdraw_proposals(session, bank)
                run.verdict, run.awaiting_approval = waiting, True
            else:
                run.verdict = outcome.reason
                publishing.publish_proposal(session, bank, run, user=user, now=now)

        if not run.published:
            _record_unpublished(session, bank_id, run.verdict, user, now)
        if bank.marks_version != snapshot.marks_version:
            runs.repeat_run(session, bank, run, now)


def record_failure(session: Session, run_id: str, error: Message, now: datetime) -> None:
    bank_id = session.execute(select(Calibration.bank_id).filter_by(id=run_id)).scalar_one()
    _record_unpublished(session, bank_id, error, None, now)


def _record_unpublished(
    session: Session, bank_id: str, reason: Message, user: User | None, now: datetime
) -> None:
    detail = Message("A calibration was not put in use. {reason}", reason=reason)
    recording.record(session, "parameters", detail, user=user, bank_id=bank_id, now=now)


def _why_stale(bank: Bank, snapshot: Snapshot) -> Message | None:
    if bank.marks_version != snapshot.marks_version:
        return Message("Marks changed while this run was under way, so its values were not used.")
    if bank.rolled_back and bank.live_set_id != snapshot.set_id:
        return Message("The set in use changed during this calibration, so it stays.")
    return None


def _why_approval_is_needed(bank: Bank, run: Calibration) -> Message | None:
    if bank.needs_approval:
        return Message("The new values passed the check, and wait for approval.")
    if bank.rolled_back and run.user_id is None:
        return Message(
            "The new values passed the check. An earlier set was put in use by hand, so they "
            "wait for approval."
        )
    return None


def _add_set(
    session: Session, bank: Bank, snapshot: Snapshot, outcome: Outcome, now: datetime
) -> str:
    entries = [_entry(snapshot, outcome, index) for index in range(len(snapshot.live))]
    return parameter_sets.add_set(
        session,
        bank,
        dict(zip(snapshot.item_pks, entries, strict=True)),
        origin="calibration",
        last_cohort=snapshot.last_cohort,
        marks_version=snapshot.marks_version,
        now=now,
    ).id


def _entry(snapshot: Snapshot, outcome: Outcome, index: int) -> Entry:
    live, new, b_sd = snapshot.live[index], outcome.parameters, float(outcome.b_sd[index])
    if live.inherited and b_sd > _INHERITED_SD_RATIO * live.b_sd:
        return live
    a, b, c = float(new.a[index]), float(new.b[index]), float(new.c[index])
    entry = Entry(
        live.counts_from,
        a,
        b,
        c,
        b_sd,
        provisional=not outcome.settled[index],
        steps=new.steps[index],
    )
    return entry.adjusted(snapshot.priors[index], float(snapshot.evidence.chance[index]))


def _flags(
    session: Session, bank: Bank, snapshot: Snapshot, outcome: Outcome, now: datetime
) -> list[Flag]:
    """Not for an item that was retired, or that was edited while the run was under way."""
    in_use = select(BankItem.pk, BankItem.revision).filter_by(bank_id=bank.id, retired_at=None)
    revisions = dict(session.execute(in_use).all())
    return [
        Flag(
            item_pk=snapshot.item_pks[flag.item],
            kind=flag.kind,
            detail=flag.detail,
            suggested=flag.rival and snapshot.named[flag.item][flag.rival.part][flag.rival.answer],
            key_is_right=bool(flag.rival and flag.rival.key_is_right),
            group=flag.group,
            raised_at=now,
        )
        for flag in outcome.flags
        if revisions.get(snapshot.item_pks[flag.item]) == snapshot.revisions[flag.item]
    ]


def _report(snapshot: Snapshot, outcome: Outcome) -> dict[str, Any]:
    responses = snapshot.evidence.responses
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
            {"code": snapshot.codes[move.item], "before": move.before, "after": move.after}
            for move in outcome.movers
        ],
        "cohorts": [asdict(cohort) for cohort in outcome.cohorts],
        "set_aside": outcome.set_aside,
        "flagged": [
            {"code": snapshot.codes[flag.item], "kind": flag.kind} for flag in outcome.flags
        ],
    }
