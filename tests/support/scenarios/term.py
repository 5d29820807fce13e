"""Eight weekly tests of five questions in the simulated school, and the gradebook after them."""

import numpy as np
from scipy.stats import spearmanr

from hakari.models import SchoolClass
from hakari.services.gradebook.gradebook import get_gradebook
from tests.support.scenarios.simulated_school import write_questions

WEEKS = 8


def _rows(school, pupils):
    """In the order of the pupils."""
    with school.database.reading() as session:
        book = get_gradebook(session, session.get_one(SchoolClass, pupils.id), school.now)
        rows = {row.examinee_id: row for row in book.rows(book.find())}
    return [rows[pupil.examinee_id] for pupil in pupils.pupils]


def _measured_term(new_school, size, wander, *, falling=0, **settings):
    """The class gains 0.07 a week. The first few pupils lose 0.25 against it in weeks 3 to 8."""
    school = new_school()
    school.upload(write_questions(school.rng, 96, start="measured"))
    pupils = school.enrol(school.pupils(size, mean=-0.2, when_stuck="errs"))
    for week in range(1, WEEKS + 1):
        fall = 0.25 * (week >= 3) * (np.arange(size) < falling)
        if week > 1:
            pupils = pupils.improved(school.rng.normal(0.07, wander, size) - fall)
        last = school.give(pupils, **settings)
    return last, _rows(school, pupils)


def _errors(last, rows):
    theta, se = np.array([(row.standing.theta, row.standing.se) for row in rows]).T
    return {
        "RMSE": np.sqrt(np.mean((theta - last.truth) ** 2)),
        "holds": np.mean(np.abs(theta - last.truth) < 1.96 * se),
        "one test": np.sqrt(np.mean((last.column("theta") - last.truth) ** 2)),
    }


def standing(new_school, size=120):
    """Each pupil's ability wanders by 0.1 a week."""
    return _errors(*_measured_term(new_school, size, 0.1))


def wandering(new_school, size=120):
    """It wanders by 0.2."""
    return _errors(*_measured_term(new_school, size, 0.2))


def falling(new_school, size=200, **settings):
    """A tenth of the class falls."""
    _, rows = _measured_term(new_school, size, 0.1, falling=size // 10, **settings)
    named = np.array(["falling" in row.attention for row in rows])
    return {"named": named[: size // 10].mean(), "steady named": named[size // 10 :].mean()}


def weekly_checks(new_school):
    """The same, with the settings that the form gives a weekly check."""
    return falling(new_school, purpose="check")


def chapters(new_school, size=120):
    """Each week has 12 new questions of unknown difficulty. Pupils guess, and miss one in seven."""
    school = new_school()
    pupils = school.enrol(school.pupils(size))
    for week in range(WEEKS):
        topic, harder = f"chapter{week}-", school.rng.normal(0, 0.7)
        school.upload(write_questions(school.rng, 12, topic=topic, harder=harder))
        pupils = pupils.improved(school.rng.normal(0.07, 0.1, size))
        present = [one for one in pupils.pupils if school.rng.random() > 1 / 7]
        school.sit(school.set_test(class_id=pupils.id, topics=[topic]), present)
    rows, truth = _rows(school, pupils), [pupil.theta for pupil in pupils.pupils]
    means = [np.mean([one.score for one in row.results if one]) for row in rows]
    of_standing = spearmanr([row.standing.theta for row in rows], truth).statistic
    of_means = spearmanr(means, truth).statistic
    return {"standing": of_standing, "mean score": of_means, "better": of_standing - of_means}
