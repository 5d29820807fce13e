"""No English is left on a Japanese page. The tour in test_accessibility.py looks for it too."""

from tests.support.calls import ANYONE
from tests.support.english import JAPANESE, english_on, users_texts
from tests.support.page_calls import PAGE_CALLS

NONSENSE = "？？"
# What the table's forms and the school's waiting files hold.
SENT = {
    "New",
    "new",
    "Renamed",
    "Low",
    "High",
    "What is 2 + 2?",
    "New pupil",
    "new-1",
    "name",
    "id",
}


def variations(request):
    """The request as it should be, and then with each kind of mistake."""
    yield {}
    kept = {name: request["data"][name] for name in request["data"] or () if name == "csrf"}
    if fields := [name for name in request["data"] or () if name != "csrf"]:
        yield {"data": kept}
        for value in (NONSENSE, "-1"):
            yield {"data": kept | dict.fromkeys(fields, value)}
    for content in (b"", b"\xff\x00\x01", "あ,い\nう\n".encode()) if request["files"] else ():
        yield {"files": dict.fromkeys(request["files"], ("1.csv", content))}


def test_every_page_and_every_forms_errors(school):
    typed, found = users_texts(school.database) | SENT, {}

    def look(call, reply, headers):
        if reply.is_redirect:  # to where it says what was done
            said = "; ".join(f"{name}={value}" for name, value in reply.cookies.items())
            cookie = {"Cookie": f"{headers.get('Cookie', '')}; {said}"}
            reply = school.client.get(reply.headers["location"], headers=headers | cookie)
        if "text/html" in reply.headers.get("content-type", "") and '"ja"' in reply.text[:99]:
            for text in english_on(reply.text, typed):
                found.setdefault(text, str(call))

    for call in PAGE_CALLS:
        request = call.request(school.people[call.user], school.things["owner"])
        headers = request["headers"] | JAPANESE
        for change in variations(request):
            reply = school.send(call, call.user, headers=headers, **change)
            look(call, reply, headers)
            if call.method == "POST" and not reply.is_client_error:
                school.put_back()
        if call.allowed != ANYONE and call.method == "GET":
            headers = school.people["colleague"].cookie | JAPANESE
            look(call, school.send(call, "colleague", headers=headers), headers)
    assert not found, "\n".join(f"{call}: {text}" for text, call in found.items())


def test_the_check_finds_english_and_passes_what_users_typed():
    html = """<h1>Week one</h1><p>CSVで保存</p><td>Proficient</td><p>3 Jan 2027に開始</p>
        <svg aria-label="Score"></svg><p>理由：not found</p><p class="question-text">Why?</p>"""
    assert english_on(html, {"Week one"}) == [
        *("3 Jan 2027に開始", "Proficient", "Score", "理由：not found")
    ]
