"""The starter bank in each language, and the demo test on it."""

import json
from datetime import datetime
from importlib.resources import files

from sqlalchemy import select
from sqlalchemy.orm import Session

from hakari.models import Bank, Test
from hakari.questions.item import parse_items
from hakari.services.banks import banks
from hakari.services.items.saving import prepare, save_items
from hakari.services.tests import tests
from hakari.services.tests.settings import TestSettings

_NAMES = {
    "en": ("Starter bank: high-school maths", "High-school maths in five questions"),
    "ja": ("サンプルバンク：高校数学", "5問でわかる高校数学"),
}


def install(session: Session, now: datetime) -> None:
    """Add what is missing. A bank that is there already is left as its admin has it."""
    present = set(session.scalars(select(Bank.starter_language).distinct()))
    for language, (name, title) in _NAMES.items():
        if language in present:
            continue
        bank = banks.create_bank(session, banks.NewBank(name=name), owner=None, now=now)
        bank.starter_language = language
        source = (files("hakari") / "starter" / f"maths.{language}.json").read_bytes()
        save_items(session, bank, prepare(parse_items(json.loads(source))), user=None, now=now)
        demo = TestSettings(title=title, feedback="review")
        tests.add_test(session, bank, demo, owner=None, now=now)


def demo_test_id(session: Session, language: str) -> str | None:
    ownerless = select(Test.id).filter_by(owner_id=None)
    return session.scalar(ownerless.join(Bank).where(Bank.starter_language == language))
