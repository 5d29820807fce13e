"""hakari.AdaptiveTest and hakari.forecast: the service's own selection, on items from anywhere."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import pairwise
from typing import Any, TypedDict, Unpack

import numpy as np

from hakari.errors import InvalidError, field_error
from hakari.formats.parameters import ScaleConstant
from hakari.irt.adaptive import forecast as simulation
from hakari.irt.adaptive.forecast import LEVEL_CUTS, THOROUGH
from hakari.irt.adaptive.pool import Pool
from hakari.irt.adaptive.rules import Rules, Selection, check_rules, passed
from hakari.irt.adaptive.selection import Answer, Exposure, Selector, Stop
from hakari.library.errors import public
from hakari.library.inputs import Items, read_items
from hakari.library.results import Result
from hakari.messages import Message
from hakari.reports.columns import Table


class Settings(TypedDict, total=False):
    """A test's settings, with the names and the defaults that they have in the service."""

    length: int
    selection: Selection
    min_length: int | None
    target_se: float | None
    pass_theta: float | None
    confidence: float | None
    topics: Sequence[str] | None
    topic_shares: Mapping[str, float] | None
    exposure_limit: float | None
    top_k: int
    pretest_count: int
    form: Sequence[str]


@dataclass(frozen=True, eq=False)
class Bank:
    """A pool, with the index there of each code and the label of each topic."""

    pool: Pool
    codes: Mapping[str, int]
    topics: Mapping[str, int]

    @classmethod
    def of(cls, items: "Items | Bank", scale_constant: ScaleConstant | None) -> "Bank":
        """The parameters are taken as exact."""
        if isinstance(items, Bank):
            return items
        known = read_items(items, scale_constant)
        names, topic = np.unique(known.topics or [""] * len(known.codes), return_inverse=True)
        zeros = np.zeros(len(topic))
        pool = Pool(known.parameters, b_sd=zeros, provisional=zeros > 0, topic=topic)
        codes, topics = (
            {name: at for at, name in enumerate(own)} for own in (known.codes, names.tolist())
        )
        return cls(pool, codes, topics)

    def rules(self, settings: Settings) -> Rules:
        """Refuses settings that these items cannot meet."""
        form, shares = settings.get("form", ()), settings.get("topic_shares") or {}
        topics = settings.get("topics") or ()
        for field, names in (("topics", topics), ("topic_shares", shares)):
            if unknown := [name for name in names if name not in self.topics]:
                why = Message('The bank has no topic "{topic}".', topic=unknown[0])
                raise field_error(field, why)
        if unknown := [code for code in form if code not in self.codes]:
            why = Message('The bank has no question "{code}".', code=unknown[0])
            raise field_error("form", why)
        implied: dict[str, Any] = {"selection": "fixed", "length": len(form)} if form else {}
        implied.update(settings)
        rules = replace(
            Rules(**implied),
            form=[self.codes[code] for code in form],
            topics=[self.topics[name] for name in topics] or None,
            topic_shares={self.topics[name]: share for name, share in shares.items()} or None,
        )
        check_rules(self.pool, rules, np.ones(self.pool.n_items, bool))
        return rules


class AdaptiveTest:
    """A test on known items. Its attempts share its counts of exposure, and its random numbers."""

    @public
    def __init__(
        self,
        items: Items,
        *,
        seed: int | None = None,
        scale_constant: ScaleConstant | None = None,
        **settings: Unpack[Settings],
    ) -> None:
        bank = Bank.of(items, scale_constant)
        self.rules, self.codes = bank.rules(settings), list(bank.codes)
        self._selector, self._rng = Selector(bank.pool, self.rules), np.random.default_rng(seed)
        self._exposure = Exposure.empty(len(self.codes))

    def start(self) -> "Attempt":
        return Attempt(self)

    def __repr__(self) -> str:
        rules = self.rules
        return f"AdaptiveTest({len(self.codes)} items, {rules.selection}, length {rules.length})"


class Attempt(Result):
    """One examinee's run. `item` is the code to ask now, or None once `stop` gives the reason."""

    item: str | None
    stop: Stop | None
    theta: float
    se: float

    def __init__(self, test: AdaptiveTest) -> None:
        self._test = test
        self._history: list[Answer] = []
        self._path: list[tuple[str, int, float, float]] = []
        self._advance()

    @public
    def answer(self, marks: int) -> None:
        """Give the marks that `item` got: 1 or True for right, if it has only one."""
        if (item := self._step.item) is None:
            raise InvalidError("The attempt is over. Start another.")
        most = int(self._test._selector.pool.max_marks[item])
        if marks not in range(most + 1):
            raise InvalidError(
                '"{code}" takes a whole number of marks from 0 to {most}.',
                code=self.item,
                most=most,
            )
        self._history.append((item, int(marks), self._step.scored))
        self._advance()
        self._path.append((self._test.codes[item], int(marks), self.theta, self.se))

    @property
    def passed(self) -> bool | None:
        """None until it is over, and without a pass_theta."""
        return passed(self.theta, self._test.rules.pass_theta) if self.stop else None

    @property
    def answers(self) -> Table:
        """Each one's `code` and `marks`, with the `theta` and `se` after it."""
        names = enumerate(("code", "marks", "theta", "se"))
        return Table({name: [step[at] for step in self._path] for at, name in names})

    def fields(self) -> dict[str, Any]:
        names = ("item", "stop", "theta", "se", "passed", "answers")
        return {name: getattr(self, name) for name in names}

    def _advance(self) -> None:
        test = self._test
        self._step = step = test._selector.next_step(self._history, test._exposure, test._rng)
        (self.theta, self.se), self.stop, self.item = step.ability, step.stop, None
        if step.item is not None:
            test._exposure.record(step.item, first=not self._history)
            self.item = test.codes[step.item]


@dataclass(frozen=True, repr=False)
class Forecast(Result, simulation.Forecast):
    """What forecast gives. `exposure` follows the order of `codes`."""

    codes: Sequence[str]

    def fields(self) -> dict[str, Any]:
        """As `hakari simulate attempts --json` names them."""
        fields = asdict(self) | {"exposure": self.most_seen(self.codes)}
        del fields["codes"]
        return fields

    def summary(self) -> dict[str, Any]:
        fields = self.fields()
        for name in ("by_ability", "gaps"):
            if rows := fields[name]:
                fields[name] = Table({key: [row[key] for row in rows] for key in rows[0]})
        seen = fields["exposure"]
        return fields | {"exposure": Table(code=list(seen), share=list(seen.values()))}


@public
def forecast(
    items: Items | Bank,
    *,
    cuts: Sequence[float] = LEVEL_CUTS,
    answers: int = THOROUGH,
    seed: int = 0,
    scale_constant: ScaleConstant | None = None,
    **settings: Unpack[Settings],
) -> Forecast:
    """A test's error, length and exposure, from about this many simulated answers.

    cuts are the θ at which each level after the first begins.
    """
    bank = Bank.of(items, scale_constant)
    rules, everything = bank.rules(settings), np.ones(bank.pool.n_items, bool)
    if not np.isfinite(cuts).all() or any(low >= high for low, high in pairwise(cuts)):
        raise field_error("cuts", Message("Each level must begin higher than the one before."))
    found = simulation.forecast(
        bank.pool,
        rules,
        available=everything,
        rested=~everything,
        cuts=cuts,
        size=answers,
        seed=seed,
    )
    return Forecast(**vars(found), codes=list(bank.codes))
