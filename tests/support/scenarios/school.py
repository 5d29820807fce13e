"""What happens in a school. A scenario takes a maker of new schools, and gives figures by name."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from hakari.irt.diagnostics import rmse
from tests.support.scenarios.simulated_school import Pupil, write_questions

BANK, CLASS = 96, 40
WEAKEST_FIFTH = -0.84


def _holds(sittings):
    """For each pupil, whether the range of θ has their true ability in it."""
    return np.hstack(
        [(one.column("low") <= one.truth) & (one.truth <= one.column("high")) for one in sittings]
    )


def _score_holds(sittings, questions):
    truth = np.array([pupil.true_score(questions) for one in sittings for pupil in one.pupils])
    low, high = (_joined(sittings, name) for name in ("score_low", "score_high"))
    return (low <= truth) & (truth <= high)


def _joined(sittings, column):
    return np.hstack([one.column(column) for one in sittings])


def _ranges(sittings, questions):
    truth, theta = np.hstack([one.truth for one in sittings]), _joined(sittings, "theta")
    holds = _holds(sittings)
    return {
        "holds": holds.mean(),
        "holds for the weakest": holds[truth < WEAKEST_FIFTH].mean(),
        "score holds": _score_holds(sittings, questions).mean(),
        "bias": np.mean(theta - truth),
        "slope of truth on θ": np.polyfit(theta, truth, 1)[0],
        "RMSE": rmse(theta, truth),
        "se": rmse(_joined(sittings, "se")),
    }


def _classes(school, count, *, size=CLASS, length=25, **habits):
    return [
        school.give(school.enrol(school.pupils(size, **habits)), length=length)
        for _ in range(count)
    ]


def _new_bank(new_school, count=BANK, **how):
    school = new_school()
    school.upload(questions := write_questions(school.rng, count, **how))
    return school, questions


def guessing(new_school):
    """Eight classes who guess take 25 questions. Then weak twins do: one guesses and one skips."""
    school, questions = _new_bank(new_school)
    sittings = _classes(school, 8)
    weak = school.pupils(CLASS, mean=-1.4, sd=0.4)
    twins = [replace(one, name=f"Twin of {one.name}", when_stuck="skips") for one in weak]
    theta = school.give(school.enrol(weak + twins), length=25).column("theta")
    cost = theta[:CLASS].mean() - theta[CLASS:].mean()
    return _ranges(sittings, questions) | {"cost of skipping": cost}


def no_guessing(new_school):
    """The same classes, who are wrong whenever they do not know. The first is left out."""
    school, questions = _new_bank(new_school)
    return _ranges(_classes(school, 8, when_stuck="errs")[1:], questions)


def _wrecker(school):
    """Is always wrong, at an open test that others take later that day."""
    attempts = 150 * [Pupil("Wrecker", -np.inf, "errs")]
    return school.sit(school.set_test(), attempts + school.pupils(CLASS))


def _keen_pupil(school):
    return school.sit(school.set_test(), [Pupil("Keen", 1 + turn / 80) for turn in range(40)])


def _weak_class(school):
    return _classes(school, 1, length=15, mean=-0.8)[0]


def _strong_class(school):
    return _classes(school, 1, length=15, mean=0.8)[0]


def _clickers(school):
    pupils = school.pupils(CLASS) + school.pupils(CLASS // 2, rushes_after=0)
    return school.give(school.enrol(pupils), length=15)


def first_comers(new_school, start="nothing"):
    """Someone unusual is the first to use a new bank. Four ordinary classes follow.

    Each class is rescored after each run. Its shift is from its first mean on a calibrated set.
    """
    off, shifts = {}, {}
    for first in _wrecker, _keen_pupil, _weak_class, _strong_class, _clickers:
        school, _ = _new_bank(new_school, start=start)
        sittings, means, name = [first(school)], {}, first.__name__[1:].replace("_", " ")
        uncalibrated = sittings[0].results[0].parameter_set
        for _ in range(4):
            for one in sittings:
                _note_means(means, school, one, uncalibrated)
            sittings += _classes(school, 1, length=15)
        for one in sittings:
            _note_means(means, school, one, uncalibrated)
        off[name] = np.mean([one.column("theta") - one.truth for one in sittings[1:]])
        shifts[name] = max(np.abs(np.subtract(seen, seen[0])).max() for seen in means.values())
    return (
        {"off": max(map(abs, off.values())), "shift": max(shifts.values())}
        | {f"off after the {name}": value for name, value in off.items()}
        | {f"shift after the {name}": value for name, value in shifts.items()}
    )


def _note_means(means, school, sitting, uncalibrated):
    if sitting.pupils[0].examinee_id is None:
        return
    rescored = school.results(sitting.test_id, rescore=True)
    for theta, number in ("theta", "parameter_set"), ("live_theta", "live_parameter_set"):
        if getattr(rescored[0], number) != uncalibrated:
            mean = np.mean([getattr(row, theta) for row in rescored])
            means.setdefault(sitting.test_id, []).append(mean)


def _two_chapters(new_school, size, **linking):
    """The second chapter is 1 harder, though its labels cannot say so. The class gains 0.6."""
    school, _ = _new_bank(new_school, 30, start="labels", topic="one")
    pupils = school.enrol(school.pupils(size))
    earlier = school.give(pupils, length=10, topics=["one"])
    school.upload(write_questions(school.rng, 30, start="labels", topic="two", harder=1.0))
    pupils = pupils.improved(school.rng.normal(0.6, 0.3, size))
    later = school.give(pupils, length=10, topics=["two"], **linking)
    return school.change(earlier, later).mean, np.mean(later.truth - earlier.truth)


def unlinked(new_school):
    """100 pupils take a test of ten questions on each of two chapters."""
    shift, _ = _two_chapters(new_school, 100)
    return {"verdicts": shift is not None, "change": shift.change if shift else np.nan}


def linked(new_school):
    """300 pupils do, and the second test has three linking questions."""
    shift, gain = _two_chapters(new_school, 300, link_count=3)
    change, noise = (shift.change, shift.noise) if shift else (np.nan, np.nan)
    error = abs(change - gain)
    return {"error": error, "holds": error <= noise, "change": change, "noise": noise}


def weekly(new_school):
    """120 pupils take 15 of 96 measured questions each week, and gain 0.07 a week."""
    school, _ = _new_bank(new_school, start="measured")
    pupils = school.enrol(school.pupils(120, mean=-0.2, when_stuck="errs"))
    for _ in range(5):
        school.give(pupils, length=15)
        pupils = pupils.improved(school.rng.normal(0.07, 0.1, 120))
    test_id = school.set_test(class_id=pupils.id, length=15)
    forecast, sixth = school.forecast(test_id).rmse, school.sit(test_id, pupils.pupils)
    real = rmse(sixth.column("theta"), sixth.truth)
    figures = {"forecast off": forecast / real - 1, "forecast": forecast}
    return figures | _ranges([sixth], list(school.questions.values()))


def precise(new_school, size=1000):
    """Pupils take five precise questions of 96 measured ones."""
    school, _ = _new_bank(new_school, start="measured")
    test_id = school.set_test(selection="precise")
    sitting = school.sit(test_id, school.pupils(size, when_stuck="errs"))
    return {"RMSE": rmse(sitting.column("theta"), sitting.truth), "holds": _holds([sitting]).mean()}


def pass_or_fail(new_school, size=600):
    """Up to 30 precise questions of 96 measured ones decide who is above −0.5."""
    school, _ = _new_bank(new_school, start="measured")
    test_id = school.set_test(selection="precise", length=30, pass_theta=-0.5)
    sitting = school.sit(test_id, school.pupils(size, when_stuck="errs"))
    wrong = sitting.column("passed") != (sitting.truth >= -0.5)
    return {"asked": sitting.column("answered").mean(), "wrong": wrong.mean()}


def wrong_keys(new_school):
    """60 pupils take all 30 questions of a new bank. Three have a mistake or a slip as key."""
    caught, false = [], []
    kinds = ["number", "text", "multi", "choice"]
    for start, key in ("nothing", 1), ("labels", 1), ("nothing", 4):
        school = new_school()
        written = enumerate(write_questions(school.rng, 30, start=start))
        questions = [replace(one, kind=kinds[j % 4], key=key * (j < 3)) for j, one in written]
        school.upload(questions)
        school.give(school.enrol(school.pupils(60)), form=[one.code for one in questions])
        flags, miskeyed = school.flags(), [one.code for one in questions if one.key]
        caught += [(code, "wrong_key") in flags for code in miskeyed]
        false.append(sum(code not in miskeyed for code, _ in flags))
    return {"caught": np.mean(caught), "false flags": np.mean(false)}


def _later_classes(school, questions, count=4, **how):
    """The figures of ordinary classes, who take 15 questions."""
    return _ranges(_classes(school, count, length=15, **how), questions)


def five_questions(new_school):
    """Eight classes take the default test on a labelled bank."""
    school, questions = _new_bank(new_school, start="labels")
    return _ranges(_classes(school, 8, length=5), questions)


def mixed_habits(new_school):
    """In each class, a third say "I don't know" and a third rule out an option before guessing."""
    school, questions = _new_bank(new_school, start="labels")
    habits = [{}, {"when_stuck": "skips"}, {"rules_out": 1}]
    groups = [[one for habit in habits for one in school.pupils(13, **habit)] for _ in range(5)]
    return _ranges([school.give(school.enrol(one), length=15) for one in groups], questions)


def rushing(new_school):
    """A quarter of each class stop reading after 10 of 15 questions. The figures are the rest's."""
    school, questions = _new_bank(new_school, start="labels")
    groups = [school.pupils(30) + school.pupils(10, rushes_after=10) for _ in range(5)]
    sittings = [school.give(school.enrol(one), length=15) for one in groups]
    steady = [replace(one, pupils=one.pupils[:30], results=one.results[:30]) for one in sittings]
    rushed = [replace(one, pupils=one.pupils[30:], results=one.results[30:]) for one in sittings]
    return _ranges(steady, questions) | {"holds for those who rush": _holds(rushed).mean()}


def leak(new_school):
    """After three classes, the answers to three hard questions of 30 get out to three more."""
    school, questions = _new_bank(new_school, 30, start="labels")
    _classes(school, 3, length=15)
    leaked = frozenset(one.code for one in sorted(questions, key=lambda one: one.b)[20:23])
    figures = _later_classes(school, questions, 3, told=leaked)
    flagged = {code for code, _ in school.flags()}
    return figures | {"flagged": len(leaked & flagged) / 3, "false flags": len(flagged - leaked)}


def tiny_classes(new_school):
    """Twenty classes of six."""
    school, questions = _new_bank(new_school, start="labels")
    return _later_classes(school, questions, 20, size=6)


def streamed_classes(new_school):
    """The school sorts its pupils into a top, a middle and a bottom class."""
    school, questions = _new_bank(new_school, start="labels")
    years = [sorted(school.pupils(3 * CLASS), key=lambda one: -one.theta) for _ in range(2)]
    groups = [year[first : first + CLASS] for year in years for first in (0, CLASS, 2 * CLASS)]
    return _ranges([school.give(school.enrol(one), length=15) for one in groups], questions)


def drilled_topic(new_school):
    """The first class knows every answer in one topic of four. The figures are later classes'."""
    school = new_school()
    topics = [write_questions(school.rng, 24, start="labels", topic=topic) for topic in "abcd"]
    school.upload(questions := [one for topic in topics for one in topic])
    _classes(school, 1, length=15, told=frozenset(one.code for one in topics[0]))
    return _later_classes(school, questions)


def wrong_labels(new_school):
    """The labels have nothing to do with the questions' difficulty."""
    school = new_school()
    written = write_questions(school.rng, BANK, start="labels")
    labels = school.rng.permutation([one.label for one in written]).tolist()
    questions = [replace(one, label=label) for one, label in zip(written, labels, strict=True)]
    school.upload(questions)
    return _later_classes(school, questions, 5)


def growing_bank(new_school):
    """After every two classes, 32 questions are added that are 0.5 harder than the last."""
    school, questions, sittings = new_school(), [], []
    for turn, topic in enumerate("abc"):
        questions += write_questions(school.rng, 32, start="labels", topic=topic, harder=turn / 2)
        school.upload(questions[-32:])
        sittings += _classes(school, 2, length=15)
    return _ranges(sittings[2:], questions)


def many_names(new_school):
    """A wrecker is first, and takes a new name for each of 150 attempts."""
    school, questions = _new_bank(new_school)
    attempts = [Pupil(f"Wrecker {turn}", -np.inf, "errs") for turn in range(150)]
    school.sit(school.set_test(), attempts + school.pupils(CLASS))
    return _later_classes(school, questions)


def no_gain(new_school):
    """A class that learns nothing takes five weekly tests on a new bank. Each is compared."""
    school, _ = _new_bank(new_school, start="labels")
    pupils = school.enrol(school.pupils(CLASS))
    sittings = [school.give(pupils, length=10) for _ in range(5)]
    changes = [school.change(*two) for two in pairwise(sittings)]
    own = [pair.shift for change in changes for pair in change.pairs]
    return {
        "verdicts on the class": np.mean([_claims_change(change.mean) for change in changes]),
        "verdicts on pupils": np.mean([_claims_change(shift) for shift in own]),
    }


def _claims_change(shift):
    return shift is not None and shift.verdict != "within_noise"
