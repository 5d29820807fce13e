import html
import re
from dataclasses import replace

import numpy as np
import pytest

from hakari import calibrate
from hakari.formats.responses.reading import read_responses
from hakari.irt.scoring import score_persons
from hakari.irt.simulate import simulate_bank, simulate_form
from tests.support.command_line import as_csv, simulated_form


def report_on_file(file, name, **language):
    return replace(calibrate(file, trace=True), name=name).report(**language)


def as_file(responses, codes=None):
    return read_responses(as_csv(responses, codes), "answers.csv")


def test_each_planted_fault_is_named_and_no_sound_item_is():
    rng = np.random.default_rng(0)
    bank, theta = simulate_bank(30, rng), rng.normal(size=800)
    bank.b[:] = [*np.linspace(-1.2, 1.2, 28), 3.2, -3.2]
    bank.a[-2:] = 1
    responses = simulate_form(bank, theta, rng)
    marks = responses.marks.reshape(800, 30)
    marks[:, 10] ^= 1
    marks[:, 11], marks[:, 12] = 0, 1
    marks[:, 13] = rng.random(800) < 0.5 + 0.03 * theta
    marks[:, 14] = rng.random(800) < np.where(theta > 0.6, 1, np.where(theta < -0.9, 0.4, 0.1))
    concerns = calibrate(as_file(responses)).concerns
    assert [(item, concern.kind) for item, concern in concerns.items()] == [
        (10, "wrong_key"),
        (11, "all_wrong"),
        (13, "no_discrimination"),
        (14, "misfit"),
        (12, "all_right"),
        (28, "very_hard"),
        (29, "very_easy"),
    ]


def test_reliability_is_the_squared_correlation_with_true_ability():
    rng = np.random.default_rng(0)
    bank, theta = simulate_bank(12, rng), rng.normal(size=3000)
    responses = simulate_form(bank, theta, rng)
    expected = np.corrcoef(theta, score_persons(responses, bank).theta)[0, 1] ** 2
    assert calibrate(as_file(responses)).reliability == pytest.approx(expected, abs=0.02)


def test_the_report_needs_no_other_file_and_keeps_names_as_text():
    codes = ["<script>alert(1)</script>", "100% {x} %(y)s", "問3", "q4"]
    page = report_on_file(as_file(simulated_form(40, 4), codes), "<b>.csv")
    assert not re.search(r'<script|<b>|<link|src=|url\(|href="[^#]', page)
    assert all(html.escape(code) in page for code in codes)


def test_every_word_of_the_report_goes_through_gettext():
    responses = simulated_form(25, 5)
    responses.marks[responses.item == 0] = 1
    page = report_on_file(as_file(responses), "q", gettext="⟦{}⟧".format, language="ja")
    assert '<html lang="ja">' in page
    page = re.sub("<style>.*</style>|<code>.*?</code>", "", page, flags=re.DOTALL)
    text = " ".join(re.findall('aria-label="(.*?)"', page)) + re.sub("<.*?>", " ", page)
    for _ in range(2):
        text = re.sub("⟦[^⟦]*?⟧", "", text)
    assert set(re.findall("[A-Za-z]{3,}", text)) == {"exp", "AIC", "BIC", "WLE"}


def test_every_flagged_question_is_explained_and_every_examinee_listed():
    responses = simulated_form(2100, 40)
    responses.marks[responses.item < 30] = 1
    file = as_file(responses)
    page = report_on_file(file, "q")
    assert page.count("The answers show only that it is very easy") == 1
    findings = page[page.index('id="look"') : page.index("Their curves")]
    assert set(re.findall("<bdi>(.*?)</bdi>", findings)) >= set(file.items[:30])
    everyone = page[page.index("Every examinee") : page.index("For the specialist")]
    assert re.findall('<tr><th scope="row"><bdi>(.*?)</bdi>', everyone) == list(file.persons)
    assert "(2,001 to 2,100)" in page


def test_what_was_left_out_is_said_before_the_findings():
    file = read_responses(b"id,age,q1,q2\na,12,1,0\nb,13,0,0\nc,12,,\n", "r.csv")
    page = report_on_file(file, "q")
    assert page.index(": age.") < page.index("People with no answer") < page.index("In short")


def test_names_stand_beside_ids():
    file = read_responses(b"id,first name,last name,q1\ns1,,,\ns2,Pupil,<A>,1", "r.csv")
    assert "<bdi>Pupil &lt;A&gt;</bdi> <small><bdi>s2</bdi>" in report_on_file(file, "q")
