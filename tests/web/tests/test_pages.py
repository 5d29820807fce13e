"""Making and running a test from its pages."""

import re
from io import BytesIO

import pytest
import segno
from playwright.sync_api import expect

from hakari.web.http.staff import LOGIN_COOKIE
from tests.support.api import choice_item
from tests.support.classes import make_class
from tests.support.forms import form_to

LOCAL, PUBLIC_KEYS = "works only on this computer", "keys are public"


def create(pages, bank_id, **fields):
    return pages.post(f"/tests/new?bank_id={bank_id}", {"title": "Quiz", "length": "5", **fields})


def stored(teacher, page):
    assert page.status_code == 200, page.text
    return teacher.get(page.url.path)


def topical_items():
    return [choice_item(f"q{n}", a=1.0, b=n / 5 - 2, topic="xy"[n % 2]) for n in range(20)]


def test_the_form_speaks_in_minutes_percentages_and_local_time(teacher, pages_of):
    class_id, _ = make_class(teacher)
    page = create(
        pages_of(teacher),
        teacher.bank(topical_items()),
        class_ids=class_id,
        minutes="1.5",
        time_zone="Asia/Tokyo",
        opens_at="2030-04-01T09:00",
        exposure_limit="50",
        topic=["x", "y"],
        share=["40", ""],
        level=["Not yet", "Pass", ""],
        cut=["", "48", ""],
        mean="50",
        sd="10",
        topics=["y", "x"],
        pass_score="45",
        confidence="90",
    )
    expected = {
        "access": "roster",
        "time_limit_seconds": 90,
        "opens_at": "2030-04-01T00:00:00Z",
        "exposure_limit": 0.5,
        "topic_shares": {"x": 0.4},
        "topics": ["x", "y"],
        "scale": {"mean": 50, "sd": 10},
        "pass_theta": -0.55,  # 44.5, which shows as 45
        "confidence": 0.9,
        "levels": [{"name": "Not yet", "min_theta": None}, {"name": "Pass", "min_theta": -0.25}],
    }
    assert stored(teacher, page).items() >= expected.items()
    assert "1 Apr 2030, 09:00" in page.text


def test_the_form_adds_links_where_a_class_moves_on_to_new_questions(teacher, pages_of, clock):
    pages, bank_id = pages_of(teacher), teacher.bank(topical_items())
    class_id, _ = make_class(teacher)

    def links(**sent):
        clock.advance(seconds=1)
        note = create(pages, bank_id, class_ids=class_id, forecast="true", **sent).text
        count = stored(teacher, create(pages, bank_id, class_ids=class_id, **sent))["link_count"]
        assert ("questions from its earlier tests are added" in note) == (count == 3)
        return count

    assert [links(topics=topic) for topic in "xxy"] == [0, 0, 3]
    assert links(topics="x", link_count="0") == 0
    assert links() == 0
    assert links(topics="x", length="10") == 0
    assert links() == 3  # everyone has then seen all of x, and will be asked about y


def test_a_draft_does_not_hide_that_a_class_moves_on(teacher, pages_of, clock):
    bank_id, (class_id, [person]) = teacher.bank(topical_items()), make_class(teacher, "A")
    taken = teacher.test(bank_id, class_id=class_id, topics=["x"])
    teacher.start(taken, examinee_id=person["id"]).finish()
    clock.advance(seconds=1)
    teacher.test(bank_id, class_id=class_id, topics=["y"])
    made = create(pages_of(teacher), bank_id, class_ids=class_id, topics="y")
    assert stored(teacher, made)["link_count"] == 3


def test_the_forecast_and_the_stop_speak_in_the_points_of_the_test(teacher, pages_of):
    pages, scale = pages_of(teacher), {"mean": 500, "sd": 100}
    test_id = teacher.test(teacher.bank(topical_items()), scale=scale, target_se=0.35)
    for page in "", "/settings":
        assert "About ± 69 points" in pages.get(f"/tests/{test_id}{page}").text
    error = round(100 * teacher.get(f"/tests/{test_id}/forecast")["rmse"])
    assert f"in points</dt><dd>{error}</dd>" in pages.get(f"/tests/{test_id}/forecast").text


def test_an_hour_that_comes_twice_gives_the_wider_window(teacher, pages_of):
    twice = dict.fromkeys(["opens_at", "closes_at"], "2030-10-27T02:30")
    test = stored(
        teacher, create(pages_of(teacher), teacher.bank(), time_zone="Europe/Berlin", **twice)
    )
    assert (test["opens_at"], test["closes_at"]) == ("2030-10-27T00:30:00Z", "2030-10-27T01:30:00Z")


def test_a_fault_marks_its_field_and_keeps_what_was_typed(teacher, pages_of):
    pages, bank_id = pages_of(teacher), teacher.bank(topical_items())
    for field, sent in [
        ("length", {"length": "21"}),
        ("purpose", {"purpose": "fun"}),
        ("minutes", {"minutes": "nan"}),
        ("opens_at", {"opens_at": "2030-03-31T02:30", "time_zone": "Europe/Berlin"}),
        ("opens_at", {"opens_at": "0001-01-01T00:00", "time_zone": "Asia/Tokyo"}),
        ("closes_at", {"opens_at": "2030-01-02T00:00", "closes_at": "2030-01-01T00:00"}),
        ("time_zone", {"time_zone": "Mars"}),
        ("exposure_limit", {"exposure_limit": "5"}),
        ("shares", {"topic": ["x"], "share": ["5"]}),
        ("shares", {"topic": ["x"], "share": ["many"]}),
        ("levels", {"level": ["a", "b", "c"], "cut": ["", "1", "0"]}),
        ("levels", {"level": ["a", ""], "cut": ["", "1"]}),
        ("form", {"form": ["q1", "missing"]}),
        ("topics", {"topics": ["x"], "length": "11"}),
        ("link_count", {"link_count": "-1"}),
        ("levels", {"level": ["a", "b"], "cut": ["", "101"]}),
        ("levels", {"level": ["a", "b"], "cut": ["", "1e308"], "mean": "5", "sd": "2"}),
        ("pass_score", {"pass_score": "0"}),
        ("pass_score", {"pass_score": "-0.5"}),
        ("pass_score", {"pass_score": "99", "mean": "50", "sd": "10"}),
        ("sd", {"mean": "50"}),
        ("confidence", {"pass_score": "60", "confidence": "0.95"}),
    ]:
        page = create(pages, bank_id, title="My <quiz>", **sent)
        assert page.status_code == 422, sent
        assert re.findall(r'id="(\w+)-error"', page.text) == [field], sent
        assert 'value="My &lt;quiz&gt;"' in page.text
    assert teacher.get("/tests")["data"] == []


def test_levels_can_be_changed_after_the_test_was_taken(teacher, pages_of):
    pages, test_id = pages_of(teacher), teacher.test(length=3, selection="random")
    teacher.start(test_id).finish()
    path = f"/tests/{test_id}/settings"
    sent = {"title": "Quiz", "level": ["Not yet", "Pass"], "cut": ["", "20"]}
    test = stored(teacher, pages.post(path, sent))
    assert (test["length"], test["selection"]) == (3, "random")
    assert teacher.results(test_id)[0]["level"] == "Pass"
    assert pages.post(path, sent | {"length": "4"}).status_code == 409


def test_marks_are_set_on_the_scale_that_is_shown_and_keep_their_place(teacher, pages_of):
    pages, bank_id = pages_of(teacher), teacher.bank(topical_items())
    marks = {"pass_score": ["60"], "level": ["C", "B", "A"], "cut": ["", "50", "80"]}
    page = create(pages, bank_id, **marks)
    test, path = stored(teacher, page), f"{page.url.path}/settings"
    assert "<dt>Pass mark</dt><dd>60</dd>" in page.text

    def saved(**edits):
        after = stored(teacher, pages.post(path, form_to(path, pages.get(path)) | edits))
        form = form_to(path, pages.get(path))
        return after, [*form["pass_score"], *filter(None, form["cut"])]

    assert saved() == saved(pass_score="60.0") == (test, ["60", "50", "80"])
    linear, shown = saved(mean="500", sd="100")
    assert linear == test | {"scale": {"mean": 500, "sd": 100}}
    cuts = [test["pass_theta"], *(level["min_theta"] for level in test["levels"][1:])]
    assert list(map(int, shown)) == pytest.approx([501 + 100 * cut for cut in cuts], abs=0.5)
    edited, shown = saved(pass_score="550")
    assert (edited["pass_theta"], edited["pass_score"], shown[0]) == (0.495, None, "550")
    assert saved(pass_score="")[0]["pass_theta"] is None


def test_the_default_levels_survive_a_change_of_scale_or_of_name(teacher, pages_of):
    pages, test_id = pages_of(teacher), teacher.test()
    path = f"/tests/{test_id}/settings"
    sent = form_to(path, pages.get(path)) | {"mean": "50", "sd": "10"}
    assert stored(teacher, pages.post(path, sent))["levels"] is None
    sent = form_to(path, pages.get(path)) | {"level": list("EDCBA")}
    levels = stored(teacher, pages.post(path, sent))["levels"]
    assert [level["min_theta"] for level in levels] == [None, -1.5, -0.5, 0.5, 1.5]


def test_the_form_offers_the_tests_class_and_those_that_it_could_be_given_to(
    teacher, colleague, admin, pages_of
):
    [own, theirs, other] = (make_class(one)[0] for one in (teacher, colleague, colleague))
    account = f"/users/{teacher.get('/me')['id']}"
    admin.patch(account, {"role": "admin"})
    path = f"/tests/{teacher.test(class_id=theirs)}/settings"
    colleague.post(f"/classes/{theirs}/shares", {"name": teacher.get("/me")["name"]})
    admin.patch(account, {"role": "teacher"})
    for caller in (teacher, admin):
        form = pages_of(caller).get(path).text
        assert f'value="{theirs}" checked' in form and own in form and other not in form


def test_the_forecast_follows_the_form_and_saves_nothing(teacher, pages_of):
    pages, bank_id = pages_of(teacher), teacher.bank(topical_items())
    for length in (2, 12):
        wrong = teacher.post(f"/banks/{bank_id}/forecasts", {"length": length})["wrong_level"]
        whole = create(pages, bank_id, length=length, forecast="true").text
        alone = pages.post(f"/tests/new?bank_id={bank_id}&forecast", {"length": length}).text
        assert f">{wrong} in 100<" in alone
        assert alone.strip() in whole
    assert teacher.get("/tests")["data"] == []
    assert "<svg" in pages.get(f"/tests/{teacher.test(bank_id)}/forecast").text


@pytest.mark.parametrize(
    ("address", "warns"),
    [
        ("http://127.0.0.1:8000", True),
        ("http://[::1]", True),
        ("http://localhost", True),
        ("https://school.example", False),
    ],
)
def test_a_loopback_link_is_warned_of(teacher, pages_of, settings, address, warns):
    settings.public_url = address
    pages, test_id = pages_of(teacher), teacher.test()
    for path in ("", "/settings"):
        assert (LOCAL in pages.get(f"/tests/{test_id}{path}").text) == warns


def test_the_starter_banks_keys_are_said_to_be_public(teacher, pages_of):
    starter = next(bank["id"] for bank in teacher.get("/banks")["data"] if bank["starter"])
    copy = teacher.post(f"/banks/{starter}/copies")["id"]
    for bank_id, public in ((starter, True), (copy, True), (teacher.bank(), False)):
        assert (
            PUBLIC_KEYS in pages_of(teacher).get(f"/tests/new?bank_id={bank_id}").text
        ) == public


def test_a_slip_has_the_name_the_code_the_link_and_its_qr_code(teacher, pages_of):
    pages, (class_id, [person]) = pages_of(teacher), make_class(teacher, "Student A")
    test_id = teacher.test(class_id=class_id)
    link, slips = teacher.get(f"/tests/{test_id}")["url"], pages.get(f"/tests/{test_id}/slips").text
    assert all(part in slips for part in ("Student A", person["access_code"], link))
    expected = BytesIO()
    segno.make_qr(link, error="m").save(expected, kind="svg", scale=8, light="white")
    assert (
        pages.get(re.search(r'class="qr" src="([^"]+)"', slips)[1]).content == expected.getvalue()
    )


def test_a_test_is_previewed_and_deleted_only_until_it_is_taken(teacher, colleague, pages_of):
    pages, (class_id, _) = pages_of(teacher), make_class(teacher)
    test_id, taken = teacher.test(class_id=class_id), teacher.test()
    for action in ("preview", "delete", "close", "settings"):
        assert pages_of(colleague).post(f"/tests/{test_id}/{action}").status_code == 404
    assert "Item q" in pages.post(f"/tests/{test_id}/preview").text
    teacher.start(taken)
    assert pages.post(f"/tests/{taken}/delete").status_code == 409
    assert test_id not in pages.post(f"/tests/{test_id}/delete").text
    assert [test["id"] for test in teacher.get("/tests")["data"]] == [taken]


def test_saving_an_untouched_form_changes_nothing(teacher, pages_of, server, browser):
    test_id = teacher.test(
        teacher.bank(topical_items()),
        access="roster",
        time_limit_seconds=100,
        closes_at="2030-10-27T00:30:07Z",
        time_zone="Europe/Berlin",
        topic_shares={"x": 0.4},
        exposure_limit=0.5,
        target_se=0.35,
        topics=["x", "y"],
        link_count=2,
        pass_theta=0,
        confidence=None,
    )
    before = teacher.get(f"/tests/{test_id}")
    with browser.new_context(locale="en", timezone_id="Asia/Tokyo") as context:
        context.add_cookies(
            [{"name": LOGIN_COOKIE, "value": pages_of(teacher).secret, "url": server.url}]
        )
        page = context.new_page()
        page.goto(f"{server.url}/tests/{test_id}/settings")
        page.get_by_label("Title").press("Enter")
        expect(page.get_by_text("The settings were saved.")).to_be_visible()
        assert teacher.get(f"/tests/{test_id}") == before

        page.goto(f"{server.url}/tests/new?bank_id={before['bank_id']}")
        expect(page.get_by_label("Time zone")).to_have_value("Asia/Tokyo")
        page.get_by_text("More settings").click()
        page.get_by_label("Number of questions").fill("99")
        expect(page.get_by_text("needs more questions (99)")).to_be_visible()
