"""A school's first test and its first weeks, from an empty install, through the pages."""

import csv
import re

import numpy as np
import pytest
from playwright.sync_api import expect
from python_calamine import CalamineWorkbook

from hakari.config import Settings
from hakari.irt.models.parameters import Parameters
from hakari.irt.simulate import simulate_form
from hakari.services.accounts import invitations
from tests.support.accounts import PASSWORD
from tests.support.browser import DESKTOP, PHONE, choose_file, follow, press, printed_pages
from tests.support.command_line import as_csv
from tests.support.server import serving
from tests.support.site import on_loopback

CODES = [f"double-{number}" for number in range(1, 7)]
# Option B is twice the number, but the key of question 3 has slipped to C.
QUESTIONS = "code,question,option A,option B,option C,answer\n" + "".join(
    f"{code},Double {n}.,${2 * n - 1}$,${2 * n}$,${2 * n + 1}$,{'C' if n == 3 else 'B'}\n"
    for n, code in enumerate(CODES, 1)
)
ROSTER = ["Student 01", "=1+1", "<b>Student 03</b>", "Student 04"]
KNOWS = dict(zip(ROSTER[:3], [{1, 2, 3, 4, 5, 6}, {1, 2, 3}, {1}], strict=True))
PATIENCE = 60_000  # ms, for the worker on a busy machine


@pytest.fixture
def complaints():
    return []


@pytest.fixture
def new_device(browser, complaints):
    def note(request):
        if "/api/" in request.url:
            complaints.append(request.url)

    def open_at(address, viewport=DESKTOP):
        page = browser.new_context(locale="en", viewport=viewport).new_page()
        page.on("request", note)
        page.on("pageerror", complaints.append)
        page.on("console", lambda message: complaints.append(message.text))
        page.goto(address)
        return page

    return open_at


def choose_password(page):
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    page.get_by_label("The same password again").fill(PASSWORD)
    press(page, "Save and sign in")


def invite_a_teacher(admin):
    admin.get_by_label("Name").fill("Admin 01")
    choose_password(admin)
    follow(admin, "People")
    admin.get_by_label("Name").fill("Teacher 01")
    press(admin, "Invite")
    return admin.get_by_text("/welcome/").inner_text()


def upload_questions(teacher):
    teacher.get_by_label("Name of the bank").fill("Doubling")
    press(teacher, "Create a bank")
    follow(teacher, "Settings")
    teacher.get_by_label("Calibrate automatically").uncheck()
    press(teacher, "Save")
    follow(teacher, "Upload and export")
    choose_file(teacher, "File of questions", "doubling.csv", QUESTIONS)
    press(teacher, "Preview the questions")
    expect(teacher.get_by_role("article")).to_have_count(6)
    press(teacher, "Import")
    expect(teacher.get_by_role("status")).to_contain_text("New questions: 6")


def give_a_test(teacher):
    """The link and each person's code, as they are on the printed slips."""
    follow(teacher, "Classes")
    teacher.get_by_label("Name of the class").fill("Year 7")
    press(teacher, "Create a class")
    teacher.get_by_label("Names").fill("\n".join(ROSTER))
    press(teacher, "Add to the class")
    follow(teacher, "Make a test")
    teacher.get_by_text("More settings").click()
    teacher.get_by_label("Title").fill("Week 1")
    teacher.get_by_label("Number of questions").fill("6")
    press(teacher, "Create the test")
    follow(teacher, "Print the access codes")
    codes = {
        slip.locator("strong").inner_text(): slip.locator(".code").inner_text()
        for slip in teacher.locator(".slip").all()
    }
    assert sorted(codes) == sorted(ROSTER)
    link = teacher.locator(".slip .link").first.inner_text()
    follow(teacher, "Week 1")
    return link, codes


def sit(phone, name, code):
    phone.get_by_label("Your access code").fill(code)
    press(phone, "Continue")
    press(phone, "Start")
    for position in range(1, 7):
        expect(phone.locator("h1")).to_have_text(f"Question {position} of 6")
        expect(phone.get_by_role("banner")).to_contain_text(name)
        number = int(re.search(r"\d", phone.locator(".stem").inner_text())[0])
        answer = 2 * number if number in KNOWS[name] else 2 * number - 1
        phone.get_by_role("radio", name=str(answer), exact=True).check()
        phone.get_by_role("button", name="Send answer").click()
    expect(phone.locator("h1")).to_have_text("Your result")


def correct_the_key(teacher):
    follow(teacher, "Student 01")
    follow(teacher, "double-3")
    follow(teacher, "Correct the key")
    teacher.get_by_label("Option 2").check()
    press(teacher, "Preview who is affected")
    old_key_kept = teacher.get_by_text("More than one option is ticked")
    expect(old_key_kept).to_be_visible()
    teacher.get_by_label("Option 3").uncheck()
    press(teacher, "Preview again")
    expect(old_key_kept).to_have_count(0)
    expect(teacher.get_by_role("rowheader")).to_have_count(2)
    press(teacher, "Correct the key and mark again")
    expect(teacher.get_by_role("status")).to_contain_text("Marks changed: 2")


def recalibrate(teacher):
    """Three examinees are too few to learn from, so last year's answers join theirs."""
    rng, truth = (
        np.random.default_rng(0),
        Parameters(np.ones(6), np.linspace(-2, 2, 6), np.zeros(6)),
    )
    last_year = as_csv(simulate_form(truth, rng.normal(size=300), rng), CODES)
    follow(teacher, "Doubling")
    follow(teacher, "Upload and export")
    choose_file(teacher, "File of answers", "last-year.csv", last_year)
    press(teacher, "Preview the answers")
    press(teacher, "Import")
    follow(teacher, "Calibration")
    press(teacher, "Calibrate now")
    expect(teacher.get_by_text("Put in use", exact=True)).to_be_visible(timeout=PATIENCE)
    follow(teacher, "Questions")
    expect(teacher.get_by_role("row", name="Double 1.")).to_contain_text("Very easy")
    expect(teacher.get_by_role("row", name="Double 6.")).to_contain_text("Very hard")


def row_of(teacher, name):
    return teacher.get_by_role("row", name=name)


def download(page, link, folder):
    with page.expect_download() as started:
        page.get_by_role("link", name=link).click()
    path = folder / started.value.suggested_filename
    started.value.save_as(path)
    return path


def test_from_an_empty_install_to_an_export(new_device, complaints, tmp_path):
    with serving(Settings(data_dir=tmp_path / "data", database_url=None)) as server:
        first_link = next(line for line in server.process.stdout if "/welcome/" in line).strip()
        teacher = new_device(invite_a_teacher(new_device(first_link)))
        choose_password(teacher)
        upload_questions(teacher)
        link, codes = give_a_test(teacher)

        follow(teacher, "Results")
        expect(teacher.get_by_text("Nobody has started yet")).to_be_visible()
        for name in KNOWS:
            sit(new_device(link, PHONE), name, codes[name])
        # The page keeps itself up to date.
        for name, right in zip(KNOWS, [5, 2, 1], strict=True):
            expect(row_of(teacher, name)).to_contain_text(f"{right} of 6", timeout=PATIENCE)
        expect(teacher.get_by_role("list", name="Who has not taken it")).to_have_text("Student 04")

        correct_the_key(teacher)
        recalibrate(teacher)

        for step in ("Tests", "Week 1", "Results"):
            follow(teacher, step)
        expect(row_of(teacher, "Student 01")).to_contain_text("Corrected")
        excel = download(teacher, "Export to Excel", tmp_path)
        text = download(teacher, "Export as CSV", tmp_path).read_text("utf-8-sig")
        rows = {row["Examinee"]: row for row in csv.DictReader(text.splitlines())}
        absentee = rows.pop("Student 04")
        sat = [rows.pop(name) for name in ("Student 01", "'=1+1", "<b>Student 03</b>")]
        for name, row in zip(KNOWS, sat, strict=True):
            likely = f"{row['Likely from']} to {row['Likely up to']}"
            expect(row_of(teacher, name)).to_contain_text(row["Score"])
            expect(row_of(teacher, name)).to_contain_text(likely)

    assert (rows, absentee["Status"]) == ({}, "Not taken")
    marks = [(row["Right answers"], row["Corrected"]) for row in sat]
    assert marks == [("6", "Yes"), ("3", "Yes"), ("1", "")]
    assert float(sat[0]["Score"]) > float(sat[1]["Score"]) > float(sat[2]["Score"])
    sheet = CalamineWorkbook.from_path(excel).get_sheet_by_index(0, load_merged_cells=False)
    columns = {heading: cells for heading, *cells in zip(*sheet.to_python(), strict=True)}
    right = dict(zip(columns["Examinee"], columns["Right answers"], strict=True))
    assert [right[name] for name in KNOWS] == [6, 3, 1]
    assert complaints == []


TWO_TOPICS = "code,topic,question,option A,option B,answer\n" + "".join(
    f"{topic}{n},{topic},Item {topic}{n},right,w1,A\n"
    for topic in ("Sums", "Shapes")
    for n in range(16)
)
CLASSES = {"7A": ["Student 01", "Student 02", "Student 03", "Student 04"], "7B": ["Student 05"]}


def enrol(teacher, name):
    """Each person's code."""
    follow(teacher, "Classes")
    teacher.get_by_label("Name of the class").fill(name)
    press(teacher, "Create a class")
    teacher.get_by_label("Names").fill("\n".join(CLASSES[name]))
    press(teacher, "Add to the class")
    return dict(zip(CLASSES[name], teacher.locator("td.code").all_inner_texts(), strict=True))


def answer_wrongly(phone):
    """From the student's home. Gives the id of the test."""
    follow(phone, "Take it")
    test_id = phone.url.rsplit("/", 1)[1]
    press(phone, "Start")
    for position in range(1, 6):
        expect(phone.locator("h1")).to_have_text(f"Question {position} of 5")
        expect(phone.locator(".stem")).to_contain_text("Sums")
        phone.get_by_role("radio", name="w1").check()
        phone.get_by_role("button", name="Send answer").click()
    expect(phone.locator("h1")).to_have_text("Your result")
    return test_id


def test_from_an_empty_install_to_a_students_printed_page(
    new_device, complaints, client, database, clock, stranger
):
    """The server shares the test's clock, so that weeks can pass."""
    with database.writing() as session:
        first_link = invitations.path_of(invitations.invite_first_admin(session, clock()))
    with on_loopback(client) as address:
        teacher = new_device(address + first_link)
        choose_password(co_teacher := new_device(invite_a_teacher(teacher), PHONE))
        follow(teacher, "Banks")
        teacher.get_by_label("Name of the bank").fill("Maths")
        press(teacher, "Create a bank")
        follow(teacher, "Upload and export")
        choose_file(teacher, "File of questions", "maths.csv", TWO_TOPICS)
        press(teacher, "Preview the questions")
        press(teacher, "Import")
        codes = enrol(teacher, "7B") | enrol(teacher, "7A")
        follow(teacher, "Co-teachers")
        teacher.get_by_label("The name that they sign in with").fill("Teacher 01")
        press(teacher, "Share")

        # Four inputs from the class's page. The weekly check and this class are ticked already.
        follow(teacher, "Classes")
        follow(teacher, "7A")
        follow(teacher, "Make a test")
        teacher.get_by_label("7B").check()
        teacher.get_by_label("Sums", exact=True).first.check()
        press(teacher, "Create the test")
        teacher.get_by_label("For how many more weeks").fill("2")
        press(teacher, "Repeat it")

        phone = new_device(f"{address}/home", PHONE)
        for week in range(3):
            clock.advance(days=7 * bool(week), hours=1)
            phone.goto(f"{address}/home")
            if (code := phone.get_by_label("Your access code")).count():
                code.fill(codes["Student 01"])
                press(phone, "Continue")
            test_id = answer_wrongly(phone)
            for name in sorted(codes)[2 if week else 1 :]:
                stranger.start(test_id, None, access_code=codes[name]).finish()

        clock.advance(days=7)
        co_teacher.goto(f"{address}/classes")
        co_teacher.get_by_label("Name").fill("Teacher 01")
        co_teacher.get_by_label("Password").fill(PASSWORD)
        press(co_teacher, "Sign in")
        follow(co_teacher, "7A")
        expect(co_teacher.get_by_role("columnheader")).to_have_count(2 + 3)
        follow(co_teacher, "Needs attention (2)")
        low, absent = co_teacher.locator(".attention > li").all_inner_texts()
        assert "Student 01" in low and "Stands low" in low
        assert "Student 02" in absent and "Missed the last 2 tests." in absent
        follow(co_teacher, "Student 01")
        expect(co_teacher.get_by_role("img", name="The standing after each test")).to_be_visible()
        co_teacher.evaluate("() => { window.print = () => (document.title = 'printed') }")
        co_teacher.get_by_role("button", name="Print").click()
        assert (co_teacher.title(), printed_pages(co_teacher)) == ("printed", 1)
    assert complaints == []
