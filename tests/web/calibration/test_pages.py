import math

from hakari.server import worker
from tests.support.answers import response_file
from tests.support.api import choice_item, spread_items

TRUTH = spread_items()


def answered_bank(teacher, **fields):
    bank = teacher.bank([choice_item(item["code"]) for item in TRUTH], **fields)
    teacher.import_responses(bank, response_file(TRUTH))
    return bank


def live_b(teacher, bank):
    return {code: item["b"] for code, item in teacher.items(bank).items()}


def test_from_the_button_to_approval_and_back(teacher, colleague, pages_of, database):
    bank, pages = answered_bank(teacher, needs_approval=True), pages_of(teacher)
    history, before = f"/banks/{bank}/calibrations", live_b(teacher, bank)
    assert "No calibrations yet" in pages.get(history).text
    queued = pages.post(history)
    here = queued.url.path
    assert "Waiting to start" in queued.text
    worker.run_next(database)

    run, shown = teacher.get(here), pages.get(here).text
    assert run["options"]["model"] == "2pl"
    assert "2PL, posterior fill, two-stage." in shown
    assert "2PL、事後分布で補完、2段階法" in pages.get(here, headers={"Accept-Language": "ja"}).text
    assert "Waiting for approval" in pages.get(history).text
    for score in ("live", "candidate"):
        assert f"{math.exp(run['report']['scores'][score]):.1%}" in shown
    moved = teacher.items(bank)[run["report"]["moved"][0]["code"]]
    assert f"/banks/{bank}/items/{moved['id']}" in shown
    assert "before and after" in shown
    assert "responses.csv" in shown
    assert live_b(teacher, bank) == before

    other = pages_of(colleague)
    roll_back = f"/banks/{bank}/publications/{run['base_set_id']}"
    assert {other.get(path).status_code for path in (history, here, roll_back)} == {404}
    posts = (history, f"{here}/decision", roll_back)
    assert {other.post(path).status_code for path in posts} == {404}

    assert roll_back in pages.post(f"{here}/decision", {"approved": "true"}).text
    proposed = teacher.get(f"/banks/{bank}/parameter-sets/{run['proposed_set_id']}?limit=7")
    rest = teacher.get(proposed["next"].partition("/api/v1")[2])
    values = {item["code"]: item["b"] for item in proposed["data"] + rest["data"]}
    assert values == live_b(teacher, bank) != before
    assert pages.post(f"{here}/decision", {"approved": "true"}).status_code == 409
    assert "Go back to set" in pages.get(roll_back).text
    assert "In use" in pages.post(roll_back).text
    assert live_b(teacher, bank) == before


def test_a_run_without_answers_says_so(teacher, pages_of, calibrate):
    shown = pages_of(teacher).get(f"/calibrations/{calibrate(teacher.bank())['id']}").text
    assert "Needs more answers" in shown
    assert "What would move" not in shown


def test_a_cohort_does_not_name_a_colleagues_test(teacher, colleague, pages_of, calibrate):
    bank = answered_bank(teacher)
    teacher.post(f"/banks/{bank}/shares", {"name": "colleague"})
    colleague.start(colleague.test(bank, title="Resit")).finish()
    here = f"/calibrations/{calibrate(bank)['id']}"
    for caller, title in ((teacher, None), (colleague, "Resit")):
        groups = {g["attempts"]: g["name"] for g in caller.get(f"{here}/cohorts")["data"]}
        assert groups == {300: "responses.csv", 1: title}
    assert "Resit" not in pages_of(teacher).get(here).text


def test_a_set_of_another_bank_is_not_found(teacher, colleague):
    set_id = teacher.get(f"/banks/{teacher.bank()}/publications")["data"][0]["set_id"]
    colleague.get(f"/banks/{colleague.bank()}/parameter-sets/{set_id}", status=404)


def test_a_run_just_after_another_says_that_all_is_up_to_date(teacher, pages_of, calibrate):
    calibrate(bank := answered_bank(teacher))
    again = calibrate(bank)
    shown = pages_of(teacher).get(f"/calibrations/{again['id']}").text
    assert "Up to date" in shown and "0 of the 20" not in shown
    assert again["report"]["moved"] == [] and "What would move" not in shown


def test_waiting_values_are_told_of_until_declined_and_the_log_has_both(
    teacher, pages_of, calibrate
):
    bank, pages = answered_bank(teacher, needs_approval=True), pages_of(teacher)
    places = ("/banks", f"/banks/{bank}", f"/tests/{teacher.test(bank)}/results")
    here = f"/calibrations/{calibrate(bank)['id']}"
    assert all(here in pages.get(place).text for place in places)
    teacher.post(f"{here}/decision", {"approved": False})
    assert not any(here in pages.get(place).text for place in places)
    declined, held, *_ = (event["detail"] for event in teacher.get("/audit")["data"])
    assert "was declined" in declined and "not put in use" in held
