"""Making a test from its purpose."""

import pytest
from playwright.sync_api import expect

from hakari.web.http.staff import LOGIN_COOKIE
from tests.support.api import choice_item, spread_items
from tests.support.classes import make_class
from tests.support.forms import form_to

SET = ("length", "selection", "exposure_limit", "feedback", "pass_score", "min_length")


def fill_in(pages, path, **inputs):
    """The form as it opens, with these inputs."""
    return pages.post(path, form_to(path, pages.get(path)) | inputs)


@pytest.mark.parametrize(
    ("purpose", "large", "small"),
    [
        ("practice", (10, "nearest", None, "score", None, None), 6),
        ("check", (5, "precise", 0.3, "score", None, None), 5),
        ("grade", (20, "precise", 0.55, "score", None, None), 6),
        ("pass_fail", (30, "precise", 0.5, "score", 60, 8), 6),
    ],
)
def test_a_purpose_sets_the_same_by_rest_and_on_the_page(teacher, pages_of, purpose, large, small):
    items = spread_items(96)
    bank = teacher.bank(
        [one | {"topic": "few" if n % 16 == 7 else "many"} for n, one in enumerate(items)]
    )

    def made(**inputs):
        by_rest = teacher.get(f"/tests/{teacher.test(bank, purpose=purpose, **inputs)}")
        page = fill_in(pages_of(teacher), f"/tests/new?bank_id={bank}", purpose=purpose, **inputs)
        on_page, own = teacher.get(page.url.path), ("id", "url", "title", "time_zone")
        assert on_page | dict.fromkeys(own) == by_rest | dict.fromkeys(own)
        return by_rest

    assert tuple(map(made().get, SET)) == large
    few = made(topics=["few"])
    assert (few["length"], few["exposure_limit"]) == (small, None)
    said = made(length=3, feedback="never", selection="random")
    assert (said["length"], said["feedback"], said["selection"]) == (3, "never", "random")
    fixed = made(form=["q40", "q50"])
    assert (fixed["length"], fixed["selection"], fixed["exposure_limit"]) == (2, "fixed", None)


def test_without_a_purpose_rest_asks_five_by_nearest_b(teacher):
    test = teacher.get(f"/tests/{teacher.test()}")
    assert tuple(map(test.get, SET)) == (5, "nearest", None, "score", None, None)


def test_a_grade_with_a_pass_mark_asks_every_question(teacher):
    test_id = teacher.test(teacher.bank(spread_items(40)), purpose="grade", pass_score=50)
    teacher.start(test_id).finish()
    assert teacher.results(test_id)[0]["answered"] == 20


def test_a_fixed_list_is_picked_across_searches_and_keeps_its_order(teacher, pages_of):
    pages, bank = pages_of(teacher), teacher.bank([choice_item(f"q{n}") for n in range(120)])
    path = f"/tests/new?bank_id={bank}"
    assert 'value="q119"' not in pages.get(path).text
    found = fill_in(pages, path, forecast="search", search="Q119", form="q7")
    assert 'value="q119"' in found.text and 'value="q8"' not in found.text
    assert form_to(path, found)["form"] == ["q7"]
    here = pages.post(path, form_to(path, found) | {"form": ["q7", "q119"]}).url.path
    fill_in(pages, f"{here}/settings", form=["q0", "q119", "q7"])
    assert teacher.get(here)["form"] == ["q7", "q119", "q0"]


def test_the_form_of_a_copy_starts_from_the_test(teacher, pages_of):
    ids = [make_class(teacher)[0] for _ in range(2)]
    levels = [{"name": "Low"}, {"name": "High", "min_theta": 0.123}]
    source = teacher.test(purpose="grade", class_ids=ids, length=4, levels=levels, pass_score=50)
    copy = teacher.get(fill_in(pages_of(teacher), f"/tests/new?copy={source}").url.path)
    own = dict.fromkeys(("id", "url", "title"))
    assert copy | own == teacher.get(f"/tests/{source}") | own and copy["id"] != source


def test_a_class_joins_a_taken_test_from_its_form(teacher, pages_of):
    first, second = (make_class(teacher, "A")[0] for _ in range(2))
    test_id = teacher.test(class_id=first)
    teacher.start(test_id, "A").finish()
    pages_of(teacher).post(f"/tests/{test_id}/settings", {"title": "T", "class_ids": second})
    assert teacher.get(f"/tests/{test_id}")["class_ids"] == [first, second]


def test_a_weekly_check_for_two_classes_takes_four_inputs(teacher, pages_of, server, browser):
    """On a phone with no JavaScript, from the starter bank."""
    ids = [teacher.post("/classes", {"name": name})["id"] for name in ("Year 7A", "Year 7B")]
    phone = {"viewport": {"width": 360, "height": 740}, "java_script_enabled": False}
    with browser.new_context(locale="en", **phone) as context:
        context.add_cookies(
            [{"name": LOGIN_COOKIE, "value": pages_of(teacher).secret, "url": server.url}]
        )
        page = context.new_page()
        page.goto(f"{server.url}/tests/new")
        expect(page.get_by_label("Pass mark")).to_be_hidden()
        for label in "Year 7A", "Year 7B", "Trigonometry":
            page.get_by_role("checkbox", name=label, exact=True).check()
        page.get_by_role("button", name="Create the test").click()
        expect(page.locator("h1")).to_contain_text("Weekly check: Trigonometry (")
    [test] = teacher.get("/tests")["data"]
    assert (test["class_ids"], test["topics"]) == (ids, ["Trigonometry"])
    assert (test["purpose"], test["access"], test["length"]) == ("check", "roster", 5)
