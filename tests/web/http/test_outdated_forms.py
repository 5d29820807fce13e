"""A form that edits something does not overwrite what was changed after it was opened."""

import pytest

from tests.support.api import spread_items
from tests.support.classes import make_class
from tests.support.forms import form_to


@pytest.fixture
def pages(teacher, pages_of):
    return pages_of(teacher)


def test_old_settings_do_not_reopen_a_closed_test(teacher, pages):
    test = f"/tests/{teacher.test(teacher.bank(spread_items()))}"
    here = f"{test}/settings"
    form = form_to(here, pages.get(here)) | {"title": "Typed", "length": "0"}
    teacher.post(f"{test}/close")
    closed = teacher.get(test)
    # A fault that is corrected first does not make the form any newer.
    form = form_to(here, pages.post(here, form)) | {"length": "4"}
    refused = pages.post(here, form)
    assert (refused.status_code, teacher.get(test)) == (409, closed)
    assert 'id="closes_at-error"' in refused.text
    assert "The settings were saved." in pages.post(here, form_to(here, refused)).text
    assert teacher.get(test) == closed | {"title": "Typed", "length": 4}


def test_a_change_of_language_outdates_nothing(teacher, pages):
    test = f"/tests/{teacher.test(teacher.bank(spread_items()))}"
    here = f"{test}/settings"
    opened = form_to(here, pages.get(here))["opened"]
    pages.post("/language", {"language": "ja"})
    assert pages.post(here, form_to(here, pages.get(here)) | {"opened": opened}).url.path == test


@pytest.mark.parametrize("thing", ["bank", "class", "examinee"])
def test_a_name_that_both_changed_is_replaced_only_knowingly(teacher, pages, thing):
    class_id, [person] = make_class(teacher, "Student 01")
    here = {
        "bank": f"/banks/{teacher.bank()}/settings",
        "class": f"/classes/{class_id}/people",
        "examinee": f"/classes/{class_id}/examinees/{person['id']}",
    }[thing]
    form = form_to(here, pages.get(here)) | {"name": "Mine"}
    teacher.patch(here.removesuffix("/settings").removesuffix("/people"), {"name": "Theirs"})
    refused = pages.post(here, form)
    assert refused.status_code == 409
    assert "changed meanwhile, to &#34;Theirs&#34;" in refused.text
    assert form_to(here, pages.get(here))["name"] == ["Theirs"]
    pages.post(here, form_to(here, refused))
    assert form_to(here, pages.get(here))["name"] == ["Mine"]


def test_an_old_form_does_not_replace_extra_time_unseen(teacher, pages):
    class_id, [person] = make_class(teacher, "Student 01")
    test = f"/tests/{teacher.test(teacher.bank(spread_items()), class_id=class_id)}"
    here = f"{test}/allowances"
    form = form_to(here, pages.get(test)) | {"examinee_id": person["id"], "extra_attempts": "1"}
    teacher.call("PUT", f"{here}/{person['id']}", {"extra_seconds": 600})
    refused = pages.post(here, form)
    assert (refused.status_code, teacher.get(here)["data"][0]["extra_seconds"]) == (409, 600)
    pages.post(here, form_to(here, refused))
    assert teacher.get(here)["data"][0]["extra_attempts"] == 1


def test_an_old_form_does_not_undo_a_new_role(admin, teacher, pages_of):
    pages, user_id = pages_of(admin), teacher.get("/me")["id"]
    here = f"/people/{user_id}"
    form = form_to(here, pages.get(here))
    admin.patch(f"/users/{user_id}", {"role": "admin"})
    assert pages.post(here, form).status_code == 409
    assert teacher.get("/me")["role"] == "admin"
