import re

from playwright.sync_api import expect

from tests.support.api import Caller, add_user, choice_item
from tests.support.browser import PHONE, press

SCRIPT = "<script>alert(1)</script>"
TYPED = "#text, [name^=gap-]"


def answer_anyhow(page):
    if page.locator(TYPED).count():
        page.locator(TYPED).first.fill("1")
    else:
        page.locator("label.option").first.click()
    page.get_by_role("button", name="Send answer").click()


def test_the_demo_runs_to_its_result_with_a_reload_and_a_back(server, page):
    addresses, complaints = [], []
    page.on("request", lambda request: addresses.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.goto(server.url)
    page.get_by_label("Your name").fill("Student 01")
    page.get_by_role("button", name="Start the demo test").click()
    for position in range(1, 6):
        expect(page.locator("h1")).to_have_text(f"Question {position} of 5")
        shown = page.locator("main").inner_html()
        if position == 2:
            page.reload()
        if position == 3:
            page.go_back()
        assert page.locator("main").inner_html() == shown
        answer_anyhow(page)
    expect(page.locator("h1")).to_have_text("Your result")
    expect(page.get_by_role("term").filter(has_text="Likely range")).to_be_visible()
    expect(page.locator("article .explanation")).to_have_count(5)
    assert page.locator("math").count() > 0
    assert all(address.startswith(server.url) for address in addresses)
    assert complaints == []


def test_the_demo_works_by_keyboard_on_a_phone_without_javascript(server, browser):
    with browser.new_context(viewport=PHONE, java_script_enabled=False, locale="en") as context:
        page = context.new_page()
        page.goto(server.url)

        def tab_to(selector):
            for _ in range(20):
                page.keyboard.press("Tab")
                if page.locator(f"{selector}:focus").count():
                    return
            raise AssertionError(f"Tab does not reach {selector}")

        tab_to("#examinee")
        page.keyboard.type("Student 02\n")
        for position in range(1, 6):
            expect(page.locator("h1")).to_have_text(f"Question {position} of 5")
            page.wait_for_load_state()
            assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
            tab_to("main input")
            page.keyboard.type("1" if page.locator(TYPED).count() else " ")
            tab_to("button.primary")
            page.keyboard.press("Enter")
        expect(page.locator("h1")).to_have_text("Your result")


def test_the_api_page_works_offline(server, page):
    addresses = []
    page.on("request", lambda request: addresses.append(request.url))
    page.goto(f"{server.url}/docs")
    page.get_by_text("Save Items").click()
    expect(page.get_by_text("alg-14").first).to_be_visible()
    assert all(address.startswith((server.url, "data:")) for address in addresses)


def action_of(page):
    return re.search(r'action="(/attempts/[^"]+)"', page.text)[1]


def test_html_in_names_and_questions_stays_text(teacher, client):
    options = [{"text": SCRIPT, "correct": True}, {"text": "<b>no</b>"}]
    item = choice_item("x", stem=SCRIPT, options=options, explanation=SCRIPT)
    test = teacher.test(teacher.bank([item]), title=SCRIPT, length=1, feedback="review")
    entrance = client.get(f"/t/{test}")
    question = client.post(f"/t/{test}", data={"examinee": SCRIPT})
    result = client.post(action_of(question), data={"skip": "true"})
    for page in (entrance, question, result):
        assert "&lt;script&gt;" in page.text
        assert "<script>" not in page.text
        assert "<b>" not in page.text


def test_an_unclear_number_is_asked_again_and_a_stale_tab_changes_nothing(teacher, client):
    item = {"code": "n", "kind": "number", "stem": "?", "answers": [1500]}
    test = teacher.test(teacher.bank([item]), length=1)
    action = action_of(client.post(f"/t/{test}", data={"examinee": "Student 01"}))
    again = client.post(action, data={"text": "1,500"})
    assert again.status_code == 422
    assert 'value="1,500"' in again.text
    assert 'aria-invalid="true"' in again.text
    assert "Your result" in client.post(action, data={"text": "7"}).text
    assert "the first answer stands" in client.post(action, data={"text": "1500"}).text
    assert teacher.results(test)[0]["correct"] == 0


def test_another_browser_cannot_open_an_attempt(teacher, client):
    question = client.post(f"/t/{teacher.test()}", data={"examinee": "Student 01"})
    client.cookies.clear()
    assert client.get(question.url).status_code == 404
    assert client.post(action_of(question), data={"skip": "true"}).status_code == 404


def test_feedback_after_each_answer(teacher, client):
    test = teacher.test(feedback="each")
    question = client.post(f"/t/{test}", data={"examinee": "Student 01"})
    assert "Right answer" not in client.get(action_of(question)).text
    assert "Right answer" in client.post(action_of(question), data={"skip": "true"}).text


def test_a_blank_name_is_asked_for_again(teacher, client):
    test = teacher.test()
    for name in ("", "  "):
        page = client.post(f"/t/{test}", data={"examinee": name})
        assert (page.status_code, 'aria-invalid="true"' in page.text) == (422, True)


def test_an_open_test_resumes_from_its_link(teacher, client):
    test = teacher.test(time_limit_seconds=600)
    question = client.post(f"/t/{test}", data={"examinee": "Student 01"})
    client.post(action_of(question), data={"skip": "true"})
    assert f'href="{question.url.path}"' in client.get(f"/t/{test}").text
    assert "Question 2 of 5" in client.post(f"/t/{test}", data={"examinee": "student 01"}).text
    assert len(teacher.results(test)) == 1
    teacher.call("DELETE", f"/tests/{test}{question.url.path}/examinee")
    assert "Your name" in client.get(f"/t/{test}").text


def test_back_shows_nothing_of_a_guest_who_has_signed_out(server, database, page):
    teacher = Caller(server.client, add_user(database, "teacher"))
    page.goto(f"{server.url}/t/{teacher.test(length=1, feedback='review')}")
    page.get_by_label("Your name").fill("Student 01")
    for button in ("Start", "I don't know", "Sign out"):
        press(page, button)
    for heading in ("Not found", "Not found", "Quiz"):
        page.go_back()
        expect(page.locator("h1")).to_have_text(heading)
    expect(page.get_by_label("Your name")).to_have_value("")
