"""Groups on a roster, who may see them, and the flag of an item that is unfair to one."""

from dataclasses import replace

import numpy as np

from hakari.irt.models.parameters import Parameters
from hakari.models import Test
from tests.support.api import spread_items
from tests.support.large_data import add_attempts

ITEMS = spread_items(10, -1.2, 1.2)
FAIR = Parameters(np.ones(10), np.array([item["b"] for item in ITEMS]), np.zeros(10))
UNFAIR = replace(FAIR, b=FAIR.b + 1.2 * (np.arange(10) == 4))


def sit_class(teacher, database, clock, bank, size):
    """Two groups of this size. The one that is weaker also finds q4 far harder."""
    class_id = teacher.post("/classes", {"name": "Hidden class"})["id"]
    spellings = ["Kestrel", "Osprey", "Kestrel", "osprey ", "Kestrel", "Osprey"]
    listed = [{"name": f"Pupil {n}", "group": spellings[n % 6]} for n in range(2 * size)]
    added = teacher.post(f"/classes/{class_id}/examinees", listed)["added"]
    people = [(one["name"], one["id"]) for one in added]
    test_id, rng = teacher.test(bank, class_id=class_id, length=8), np.random.default_rng(size)
    with database.writing() as session:
        test = session.get_one(Test, test_id)
        for first, truth in enumerate((FAIR, UNFAIR)):
            theta = rng.normal(0.3 - 0.6 * first, size=size)
            add_attempts(session, test, people[first::2], truth, theta, rng, until=clock())


def unfair(teacher, bank):
    items = teacher.items(bank).values()
    return [one for one in items if "unfair" in [flag["kind"] for flag in one["flags"]]]


def test_the_flag_names_the_group_only_to_those_who_teach_it(
    teacher, colleague, pages_of, database, clock, calibrate
):
    bank = teacher.bank(ITEMS)
    teacher.post(f"/banks/{bank}/shares", {"name": "colleague"})
    sit_class(teacher, database, clock, bank, 40)
    calibrate(bank)
    assert unfair(teacher, bank) == []

    sit_class(colleague, database, clock, bank, 250)
    run = calibrate(bank)
    (item,) = unfair(teacher, bank)
    assert item["code"] == "q4"
    assert not item["resting"]
    here, of_run = f"/banks/{bank}/items/{item['id']}", f"/banks/{bank}/calibrations/{run['id']}"
    pages = "".join(pages_of(teacher).get(one).text for one in (here, of_run, f"/banks/{bank}"))
    assert "One group of examinees does worse" in pages
    assert "May be unfair" in pages
    seen = (pages + str([item, run, teacher.get("/audit")])).lower()
    assert not any(word in seen for word in ("osprey", "kestrel", "hidden class"))
    assert "that group is “Osprey”" in pages_of(colleague).get(here).text


def test_a_roster_takes_groups_from_a_file_a_paste_and_its_page(teacher, pages_of):
    here, pages = "/classes/" + teacher.post("/classes", {"name": "C"})["id"], pages_of(teacher)

    def groups():
        return {one["name"]: one["group"] for one in teacher.get(f"{here}/examinees")["data"]}

    def send(text, **params):
        teacher.post(f"{here}/imports/roster", files={"file": ("r.csv", text)}, params=params)

    send(b"id,name,sex\n1,Pupil A,F\n2,Pupil B,M\n")
    assert groups() == {"Pupil A": "", "Pupil B": ""}
    send(b"id,name,sex\n1,Pupil A,F\n2,Pupil B,M\n", layout="C=group")
    send(b"id,name\n1,Pupil A\n")
    assert groups() == {"Pupil A": "F", "Pupil B": "M"}

    preview = pages.post(f"{here}/roster", {"names": "Name\tGroup\nPupil C\t<i>x</i>"})
    assert "<bdi>&lt;i&gt;x&lt;/i&gt;</bdi>" in pages.post(preview.url.path).text
    first = f"{here}/examinees/{teacher.get(f'{here}/examinees')['data'][0]['id']}"
    assert teacher.get(f"{first}/export")["group"] == "F"
    pages.post(first, {"name": "Pupil A", "student_number": "1", "group": ""})
    assert groups() == {"Pupil A": "", "Pupil B": "M", "Pupil C": "<i>x</i>"}
