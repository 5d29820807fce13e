"""Sharing a bank, and who reads what in the audit log."""

from hakari.services.accounts import tokens
from hakari.services.audit import recording


def details(caller, query=""):
    return [event["detail"] for event in caller.get(f"/audit{query}")["data"]]


def test_only_the_owner_or_an_admin_shares(teacher, colleague, admin):
    bank = teacher.bank()
    shares = f"/banks/{bank}/shares"
    colleague.post(shares, {"name": "colleague"}, status=404)
    for name in ("nobody", "teacher"):
        teacher.post(shares, {"name": name}, status=422)
    for sharer in (teacher, admin):
        share = sharer.post(shares, {"name": "Colleague"}, status=201)
    assert colleague.get(shares)["data"] == [share]
    test = colleague.test(bank)
    colleague.post(shares, {"name": "admin"}, status=403)
    colleague.call("DELETE", f"{shares}/{share['user_id']}", status=403)
    teacher.call("DELETE", f"{shares}/{share['user_id']}", status=204)
    colleague.get(f"/banks/{bank}/items", status=404)
    colleague.patch(f"/tests/{test}", {"form": ["q0"]}, status=404)
    colleague.start(test).finish()


def test_the_sharing_page(teacher, colleague, pages_of):
    here = f"/banks/{teacher.bank()}/sharing"
    owner, other = pages_of(teacher), pages_of(colleague)
    assert other.get(here).status_code == 404
    mistyped = owner.post(here, {"name": "coleague"}).text
    assert 'value="coleague"' in mistyped
    assert 'id="name-error"' in mistyped
    stop = f"{here}/{colleague.get('/me')['id']}/stop"
    assert stop in owner.post(here, {"name": "colleague"}).text
    assert stop not in other.get(here).text
    assert other.post(stop).status_code == 403
    assert "Stop sharing this bank" in owner.get(stop).text
    assert stop not in owner.post(stop).text


def test_a_teacher_reads_the_log_of_their_own_banks(
    teacher, colleague, admin, database, clock, pages_of
):
    starter = teacher.get("/banks")["data"][0]["id"]
    bank = teacher.post("/banks", {"name": "Bank"})["id"]
    admin.post(f"/banks/{starter}/shares", {"name": "teacher"}, status=409)
    admin.post("/users", {"name": "New"})
    with database.writing() as session:
        for caller, bank_id, what in ((colleague, starter, "theirs"), (admin, bank, "<b>")):
            user = tokens.authenticate(session, caller.token)
            recording.record(session, "result", what, user=user, bank_id=bank_id, now=clock())
    assert details(teacher) == ["<b>"]
    assert details(teacher, f"?bank_id={starter}") == []
    assert details(colleague) == ["theirs"]
    colleague.get(f"/audit?bank_id={bank}", status=404)
    assert details(admin)[:3] == ["<b>", "theirs", 'The teacher "New" was added.']
    assert details(admin, "?action=result") == ["<b>", "theirs"]
    shown = pages_of(teacher).get(f"/audit?bank_id={bank}").text
    assert "&lt;b&gt;" in shown
    assert f'href="/audit?action=key&amp;bank_id={bank}"' in shown
    teacher.post(f"/banks/{bank}/shares", {"name": "colleague"})
    assert details(colleague, "?action=result") == ["<b>", "theirs"]
