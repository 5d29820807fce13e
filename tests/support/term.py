"""A class that takes test after test, with known answers."""

from tests.support.results import FORM, form_items, sit


class Term:
    """A class and a bank of four questions. Each test asks all four."""

    def __init__(self, teacher, clock, names=("Ann", "Bo", "Cy"), items=None):
        self.teacher, self.clock, self.people = teacher, clock, {}
        self.bank_id = teacher.bank(items or form_items())
        self.id = teacher.post("/classes", {"name": "Class"})["id"]
        self.path = f"/classes/{self.id}"
        self.enrol(*names)

    def enrol(self, *names):
        new = [{"name": name, "student_number": f"00{name.lower()}"} for name in names]
        added = self.teacher.post(f"{self.path}/examinees", new)["added"]
        self.people |= {one["name"]: one["id"] for one in added}

    def week(self, settings=None, **right):
        """Each one named gets that many of the easiest questions right."""
        given = {"bank_id": self.bank_id, "form": FORM, "class_ids": [self.id]} | (settings or {})
        test_id = self.teacher.test(**given)
        self.attempts = {name: self.take(test_id, name, count) for name, count in right.items()}
        self.clock.advance(hours=1)
        return test_id

    def take(self, test_id, name, right):
        return sit(self.teacher, test_id, name, **dict.fromkeys(FORM[right:], "w1"))

    def book(self, **params):
        return self.teacher.get(f"{self.path}/gradebook", params=params)

    def rows(self, **params):
        return {row["name"]: row for row in self.book(**params)["data"]}
