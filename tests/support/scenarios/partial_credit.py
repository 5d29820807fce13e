"""The simulated school with questions of three marks, of every kind that gives several."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from hakari.irt.diagnostics import rmse
from hakari.questions.item import Reply
from tests.support.scenarios.simulated_school import Pupil

KINDS = ("gaps", "match", "order", "multi")
# For each number of marks, the answers that get it. The right one is abcd, or its first three.
_ORDERS = [["dcba"], ["badc", "cdab", "dbca", "cbad"], ["bacd", "acbd", "abdc"], ["abcd"]]
_TICKS = [["ad", "de", "bef"], ["a", "b", "bcd", "ace"], ["ab", "bc", "ac", "abcf"], ["abc"]]


@dataclass(frozen=True)
class SteppedQuestion:
    """With miskeyed, the second gap, pair, entry or tick is uploaded with a wrong key."""

    code: str
    a: float
    steps: tuple
    kind: str = "gaps"
    measured: bool = False
    miskeyed: bool = False

    def marks(self, theta, rng):
        logits = np.cumsum([0, *(1.7 * self.a * (theta - np.array(self.steps)))])
        return int(softmax(logits).cumsum().searchsorted(rng.random()).clip(0, 3))

    def as_item(self):
        key, stem = "aec" if self.miskeyed else "abc", f"Item {self.code}"
        own = {
            "gaps": {
                "stem": f"{stem}\n\n[[1]], [[2]], [[3]]",
                "gaps": [{"kind": "text", "answers": [one]} for one in key],
            },
            "match": {
                "pairs": [{"left": str(n), "right": one} for n, one in enumerate(key)],
                "decoys": [one for one in "abcdef" if one not in key],
            },
            "order": {"sequence": list("acbd" if self.miskeyed else "abcd")},
            "multi": {
                "partial_credit": True,
                "options": [{"text": one, "correct": one in key} for one in "abcdef"],
            },
        }[self.kind]
        values = {"a": self.a, "steps": list(self.steps)} if self.measured else {}
        return {"code": self.code, "kind": self.kind, "stem": stem} | own | values

    def reply(self, marks, shown, rng):
        """An answer that deserves these marks, or with None a blind one."""
        ids = {option.html: option.id for option in shown.options}
        if self.kind == "order":
            order = rng.permutation(list("abcd")) if marks is None else rng.choice(_ORDERS[marks])
            return Reply(order=[ids[one] for one in order])
        if self.kind == "multi":
            blind = [one for one in "abcdef" if rng.random() < 0.5] or "f"
            ticks = blind if marks is None else rng.choice(_TICKS[marks])
            return Reply(choice=[ids[one] for one in ticks])
        # The first part is the easiest, though not for everybody.
        known = np.argsort(rng.normal(np.arange(3)))[: marks or 0]
        given = [
            key if n in known else rng.choice(list("deff"), p=[0.5, 0.2, 0.15, 0.15])
            for n, key in enumerate("abc")
        ]
        if self.kind == "gaps":
            return Reply(gaps=[{"text": str(one)} for one in given])
        given = rng.choice(list("abcdef"), 3) if marks is None else given
        return Reply(matches={one.id: ids[given[int(one.html)]] for one in shown.prompts})


class SteppedPupil(Pupil):
    def reply(self, question, shown, rng):
        if not isinstance(question, SteppedQuestion):
            return super().reply(question, shown, rng)
        reads = self.rushes_after is None or shown.position <= self.rushes_after
        return question.reply(question.marks(self.theta, rng) if reads else None, shown, rng)


def write_stepped(rng, count, *, kinds=KINDS, measured=False):
    """a ~ 0.7 U(0.5, 1.5), and steps that lie N(0, 0.6²) about a b of N(0, 1), in order."""
    a = 0.7 * rng.uniform(0.5, 1.5, count)
    steps = np.sort(rng.normal(size=(count, 1)) + rng.normal(0, 0.6, (count, 3)))
    steps -= steps.mean()
    return [
        SteppedQuestion(f"s{j}", a[j], tuple(steps[j].tolist()), kinds[j % len(kinds)], measured)
        for j in range(count)
    ]


def pupils(school, count, **how):
    return [SteppedPupil(**vars(pupil)) for pupil in school.pupils(count, **how)]


def _errors(school, size):
    """On the bank as it stands: nothing is calibrated between the two rules."""
    figures, tests = {}, {rule: school.set_test(selection=rule) for rule in ("nearest", "precise")}
    for rule, test in tests.items():
        sitting = school.sit(test, pupils(school, size), then_work=False)
        error = sitting.column("theta") - sitting.truth
        figures[rule] = rmse(error)
        figures[f"{rule} holds"] = np.mean(np.abs(error) <= 1.96 * sitting.column("se"))
    return figures


def three_marks(new_school, size=1500):
    """Five questions from 96: measured, and from no parameters after 3,000 default attempts."""
    measured, new = new_school(), new_school()
    questions = write_stepped(measured.rng, 96)
    measured.upload([replace(one, measured=True) for one in questions])
    new.upload(questions)
    test = new.set_test()
    for _ in range(15):
        new.sit(test, pupils(new, 200))
    known, learnt = _errors(measured, size), _errors(new, size)
    return (
        known
        | {f"learnt, {name}": value for name, value in learnt.items()}
        | {f"{rule} ratio": learnt[rule] / known[rule] for rule in ("nearest", "precise")}
        | {"false flags": len(new.flags())}
    )


def wrong_parts(new_school):
    """Of 16 questions, one of each kind has a wrong key. A class of 60 answers them all."""
    school = new_school()
    questions = write_stepped(school.rng, 16)
    school.upload([replace(one, miskeyed=n < len(KINDS)) for n, one in enumerate(questions)])
    school.sit(school.set_test(length=16), pupils(school, 60))
    flagged = {code for code, kind in school.flags() if kind == "wrong_key"}
    caught = {one.kind: one.code in flagged for one in questions[: len(KINDS)]}
    false_flags = len(flagged) - sum(caught.values())
    return caught | {"caught": np.mean(list(caught.values())), "false flags": false_flags}
