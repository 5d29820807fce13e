"""Which parameter set goes live: a run's proposal, or an earlier set."""

from datetime import datetime

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from hakari.errors import ConflictError
from hakari.messages import Message
from hakari.models import Bank, BankItem, Calibration, ParameterSet, Publication, User
from hakari.services.audit import recording
from hakari.services.banks import parameter_sets
from hakari.services.banks.parameter_sets import put_in_use, read_entries


def publish_proposal(
    session: Session, bank: Bank, run: Calibration, *, user: User | None, now: datetime
) -> None:
    """Items that were added or edited since the run began keep their live values."""
    proposed = session.get_one(ParameterSet, run.proposed_set_id)
    base = read_entries(session, str(run.base_set_id))
    live = read_entries(session, bank.live_set_id)
    changed = {item_pk: entry for item_pk, entry in live.items() if base.get(item_pk) != entry}
    put_in_use(session, bank, changed, cause="calibration", source=proposed, user=user, now=now)
    withdraw_proposals(session, bank)
    run.published, bank.rolled_back = True, False


def withdraw_proposals(session: Session, bank: Bank) -> None:
    waiting = update(Calibration).filter_by(bank_id=bank.id, awaiting_approval=True)
    session.execute(waiting.values(awaiting_approval=False))


def decide(
    session: Session, bank: Bank, run: Calibration, *, approved: bool, user: User, now: datetime
) -> None:
    """The caller holds the bank's lock."""
    session.refresh(run)
    if not run.awaiting_approval:
        raise ConflictError("This calibration is not waiting for approval.")
    run.awaiting_approval = False
    if not approved:
        run.verdict = Message("The new values passed the check, and were declined by hand.")
        number = session.get_one(ParameterSet, run.proposed_set_id).number
        detail = Message("Set {number}, which a calibration proposed, was declined.", number=number)
        recording.record(session, "parameters", detail, user=user, bank_id=bank.id, now=now)
        return
    if session.get_one(ParameterSet, run.proposed_set_id).marks_version != bank.marks_version:
        raise ConflictError("Marks have changed since this calibration. Run a new one.")
    run.verdict = Message("The new values passed the check, and were approved by hand.")
    publish_proposal(session, bank, run, user=user, now=now)


def roll_back(
    session: Session, bank: Bank, set_id: str, *, user: User, now: datetime
) -> tuple[Publication, ParameterSet]:
    """Make an earlier set live again. Items that it does not describe keep their live values."""
    earlier = parameter_sets.get_set(session, bank, set_id)
    if not parameter_sets.was_published(session, earlier):
        raise ConflictError("That set has never been live.")
    old, corrected = read_entries(session, earlier.id), corrected_since(session, earlier)
    changed = {
        item_pk: entry
        for item_pk, entry in read_entries(session, bank.live_set_id).items()
        if item_pk in corrected
        or item_pk not in old
        or old[item_pk].counts_from != entry.counts_from
    }
    withdraw_proposals(session, bank)
    bank.rolled_back = True
    return put_in_use(session, bank, changed, cause="rollback", source=earlier, user=user, now=now)


def corrected_since(session: Session, earlier: ParameterSet) -> dict[int, str]:
    """The code, by pk, of each item whose values in this set were learnt under a wrong key."""
    query = select(BankItem.pk, BankItem.code).where(
        BankItem.bank_id == earlier.bank_id, BankItem.key_corrected_after_set >= earlier.number
    )
    return dict(session.execute(query.order_by(BankItem.pk)).all())
