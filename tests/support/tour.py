"""A walk through every page, and through the states of a page that look different.

Each leg is a generator that brings the browser to a page and yields a name for it.
"""

from dataclasses import dataclass
from urllib.parse import urlsplit

from playwright.sync_api import Page

from hakari.db.database import Database
from hakari.server import worker
from tests.support.api import Caller, choice_item, spread_items
from tests.support.browser import choose_file, follow, go, press
from tests.support.classes import make_class
from tests.support.command_line import as_csv, simulated_form
from tests.support.kinds import MATCH
from tests.support.school import PLATFORM
from tests.support.site import Clock

LONG_NAME = "Unbroken" * 12
_FRACTIONS = [{"text": rf"$\frac{{{top}}}{{4}}$", "correct": top == 3} for top in (1, 2, 3)]
_WIDE_FORMULA = "$$" + "+".join(f"x_{{{number}}}^2" for number in range(20)) + "$$"
_EVERY_KIND = [
    choice_item("maths", stem=_WIDE_FORMULA, options=_FRACTIONS, explanation="Add them."),
    choice_item("multi", kind="multi", stem="اختر الإجابة الصحيحة"),
    {"code": "number", "kind": "number", "stem": "How many?", "answers": [1500]},
    {"code": "text", "kind": "text", "stem": "Which word?", "answers": ["hexagon"]},
    MATCH,
]


@dataclass
class Tour:
    """The site holds what `hakari demo` makes. api and page belong to its admin."""

    page: Page
    api: Caller
    database: Database
    clock: Clock

    def visit(self, *paths):
        for path in paths:
            assert self.page.goto(path).ok, path
            yield path

    def open(self, *links):
        """Each of these links of the present page."""
        here = self.page.url
        for link in links:
            follow(self.page, link)
            yield link
            self.page.goto(here)

    def refuse(self, button, **typed):
        """A form that comes back with an error."""
        for name, text in typed.items():
            self.page.locator(f"[name={name}]").fill(text)
        self.page.evaluate("for (const form of document.forms) form.noValidate = true")
        press(self.page, button)
        assert self.page.get_by_role("alert").count(), button
        return f"{button}, refused"

    def work(self):
        assert worker.run_next(self.database)
        self.page.reload()

    @property
    def path(self):
        return urlsplit(self.page.url).path

    def demo_test(self, title):
        return next(test for test in self.api.get("/tests")["data"] if title in test["title"])


def results(tour):
    page, entry, exit_ = tour.page, tour.demo_test("Entry"), tour.demo_test("Exit")
    home = f"/tests/{exit_['id']}"
    yield from tour.visit("/tests", home, f"{home}/slips", f"{home}/close", f"{home}/forecast")
    yield from tour.visit(f"{home}/settings")
    yield from tour.visit(f"{home}/figures", f"{home}/change?earlier={entry['id']}")
    yield from tour.visit(f"{home}/results?search=Student+0", f"{home}/results")
    yield from tour.open("Student 07")  # ran out of time
    yield from tour.open("See everyone who was cut off")
    follow(page, "Student 01")
    yield "an attempt"
    yield from tour.visit(f"{tour.path}/restore", tour.path)
    yield from tour.open("Let them start again", "Void the attempt", "Erase the examinee")


def calibration(tour):
    page, bank = tour.page, f"/banks/{tour.demo_test('Entry')['bank_id']}"
    yield from tour.visit("/banks", bank, f"{bank}/publications")
    yield from tour.open("Go back to it")
    yield from tour.visit(f"{bank}/calibrations")
    go(page.locator("tbody a"))
    yield "a calibration"
    page.goto(f"{bank}/calibrations")
    press(page, "Calibrate now")
    yield "a calibration that waits"
    tour.work()
    yield from tour.visit(f"{bank}?state=flagged")
    go(page.locator("tbody tr", has_text="Check the key").get_by_role("link"))
    yield "a flagged question"
    go(page.get_by_role("link", name="Correct the key"))
    yield "a key"
    follow(page, "Cancel")
    go(page.get_by_role("link", name="Make option"))
    yield "the effect of a key"
    yield from tour.visit(f"{bank}/files/export/items?format=gift", f"{bank}/files")
    yield from tour.open("Remove")


def banks(tour):
    page = tour.page
    page.goto("/banks")
    page.get_by_label("Name of the bank").fill(LONG_NAME)
    press(page, "Create a bank")
    bank = tour.path
    yield "an empty bank"
    yield from tour.visit(f"{bank}/calibrations", f"{bank}/settings", f"{bank}/delete")
    yield from tour.visit(f"{bank}/items/new")
    yield tour.refuse("Save", stem=r"$\frac{1$")
    page.goto(f"{bank}/files")
    choose_file(
        page,
        "File of questions",
        "q.csv",
        "code,question,option A,option B,answer\nq0,$x^2$,1,2,B\nq1,?,1,2,Z",
    )
    press(page, "Preview the questions")
    yield "questions to import"
    press(page, "Import the rest, without the errors")
    go(page.locator("tbody a"))
    yield "a new question"
    yield from tour.open("Edit")
    for name, marks in (
        ("answers to import", "id,q0\ns1,1\ns2,0"),
        ("faulty answers", "q0,q9\n1,0\n0,1"),
    ):
        page.goto(f"{bank}/files")
        choose_file(page, "File of answers", "answers.csv", marks)
        press(page, "Preview the answers")
        assert page.get_by_role("alert").count() == ("faulty" in name)
        yield name
    tour.api.post("/users", {"name": "Teacher 01"})
    page.goto(f"{bank}/sharing")
    yield tour.refuse("Share", name="Nobody")
    page.locator("#name").fill("Teacher 01")
    press(page, "Share")
    yield from tour.open("Stop sharing")


def classes(tour):
    page = tour.page
    yield from tour.visit("/classes")
    follow(page, "Simulated class")
    yield "a gradebook"
    yield from tour.visit(f"{tour.path}/reports?search=Student+3", f"{tour.path}?attention=true")
    yield from tour.open("Student 40")
    page.goto("/classes")
    page.get_by_label("Name of the class").fill(LONG_NAME)
    press(page, "Create a class")
    home = tour.path.removesuffix("/people")
    yield tour.refuse("Add to the class")
    page.get_by_label("Names").fill(f"{LONG_NAME}\nStudent 01\nStudent 01")
    press(page, "Add to the class")
    yield "a repeated name"
    page.get_by_label("Someone else with the same name").check()
    press(page, "Add to the class")
    yield from tour.visit(f"{home}/slips", f"{home}/sharing")
    page.locator("#name").fill("Teacher 01")
    press(page, "Share")
    yield from tour.open("Stop sharing")
    yield from tour.visit(f"{home}/delete", home, f"{home}/people")
    follow(page, LONG_NAME)
    yield "an examinee"
    yield from tour.open("Move to another class", "Renew the code", "Erase the examinee")
    yield from tour.visit("/tests/new?choose=true")
    follow(page, "Maths (simulated answers)")
    yield "a new test"
    page.get_by_text("More settings").click()
    yield tour.refuse("Create the test", title=LONG_NAME, length="0")
    page.locator("#length").fill("5")
    press(page, "Create the test")
    home = tour.path
    yield "an open test"
    yield from tour.visit(f"{home}/results", f"{home}/figures", f"{home}/delete")


def analyses(tour):
    page = tour.page
    for name, marks in ("faulty", "id,q1\ns1,1\ns2,x"), ("sound", as_csv(simulated_form(30, 5))):
        page.goto("/analyses")
        choose_file(page, "A spreadsheet of answers", f"{name}.csv", marks)
        press(page, "Preview")
        yield f"the preview of a {name} file"
    press(page, "Analyse")
    tour.work()
    yield "an analysis"
    yield from tour.open("Open the report", "Delete")
    yield from tour.visit("/analyses")


def accounts(tour):
    page = tour.page
    yield from tour.visit("/audit", "/account")
    page.get_by_label("What a new token is for").fill("Scripts")
    press(page, "Make a token")
    yield "a new token"
    follow(page, "Revoke")
    yield "revoking it"
    yield from tour.visit("/people")
    page.get_by_label("Name").fill(LONG_NAME)
    press(page, "Invite")
    invitation = page.locator("#link").inner_text()
    yield "an invitation"
    page.goto("/people")
    follow(page, LONG_NAME)
    yield "a teacher"
    yield from tour.open("Make a new link", "Disable the account")
    press(page, "Sign out")
    page.goto("/sign-in")
    yield tour.refuse("Sign in", name="Nobody", password="not a password")
    page.goto(invitation)
    yield tour.refuse("Save and sign in", password="short", again="other")
    for name in ("password", "again"):
        page.locator(f"#{name}").fill("maple harbour violin")
    press(page, "Save and sign in")
    yield from tour.visit("/banks", "/classes", "/tests")  # a newcomer's, which are empty
    page.goto("/nowhere")
    yield "not found"


def examinees(tour):
    page, api = tour.page, tour.api
    bank, codes = api.bank(_EVERY_KIND + spread_items()), [item["code"] for item in _EVERY_KIND]
    yield from tour.visit("/", f"/t/{api.test(bank, form=codes, feedback='each')}")
    page.get_by_label("Your name").fill(LONG_NAME)
    press(page, "Start")
    for code in codes:
        yield f"a question: {code}"
        if code == "number":
            yield tour.refuse("Send answer", text="1,500")
        press(page, "I don't know")
        if code in ("maths", "text"):
            yield f"feedback: {code}"
        go(page.locator("a.primary"))
    yield "a result"

    class_id, [person] = make_class(api, "Student 01")
    page.goto(f"/t/{api.test(bank, class_id=class_id, time_limit_seconds=600)}")
    yield tour.refuse("Continue", access_code="WRONG")
    page.get_by_label("Your access code").fill(person["access_code"])
    press(page, "Continue")
    yield "a greeting"
    press(page, "Start")
    yield "a timed question"
    tour.clock.advance(minutes=11)
    page.reload()
    yield "out of time"


def home(tour):
    page, api = tour.page, tour.api
    class_id, [person] = make_class(api, "Student 02")
    bank = api.bank([item | {"topic": LONG_NAME} for item in spread_items(6)])
    for feedback in ("score", "never"):
        api.start(api.test(bank, class_id=class_id, feedback=feedback), "Student 02").finish(
            lambda code: False
        )
    api.test(bank, class_id=class_id, title=LONG_NAME, closes_at="2100-01-01T00:00Z")
    yield from tour.visit(f"/classes/{class_id}/practice/{bank}")
    press(page, "Turn practice on")
    yield "practice that is on"
    page.goto("/home")
    yield tour.refuse("Continue", access_code="WRONG")
    page.get_by_label("Your access code").fill(person["access_code"])
    press(page, "Continue")
    yield "a home"
    go(page.locator(".topics button"))
    press(page, "I don't know")
    go(page.locator("a.primary"))
    yield "a round of practice"
    press(page, "Sign out")


def lms(tour):
    tour.page.goto("/platforms")
    press(tour.page, "Make the link")
    yield "a registration link"
    platform = tour.api.post("/platforms", PLATFORM | {"deployment_ids": []})["id"]
    test = tour.api.test(access="lti")
    tour.api.post(f"/tests/{test}/lti-link")
    yield from tour.visit("/platforms", f"/platforms/{platform}", f"/platforms/{platform}/delete")
    yield from tour.visit(f"/tests/{test}/lms", f"/tests/{test}/lms/revoke", "/account/lms")


LEGS = (results, calibration, banks, classes, analyses, home, lms, accounts, examinees)
