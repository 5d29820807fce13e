from sqlalchemy import select

from hakari.models import ApiToken
from tests.support.accounts import OTHER_PASSWORD, PASSWORD
from tests.support.api import Caller


def test_an_admin_adds_a_teacher_and_shuts_them_out_again(admin, client, database):
    user = admin.post("/users", {"name": "New", "password": "long enough phrase"}, status=201)
    admin.post("/users", {"name": "NEW"}, status=409)
    new = Caller(client, admin.post("/tokens", {"user_id": user["id"]})["token"])
    assert new.get("/me")["role"] == "teacher"
    new.get("/users", status=403)
    new.post("/tokens", {}, status=403)
    new.get(f"/tokens?user_id={admin.get('/me')['id']}", status=404)
    with database.reading() as session:
        assert not any(
            new.token[3:] in stored for stored in session.scalars(select(ApiToken.digest))
        )
    admin.patch(f"/users/{user['id']}", {"disabled": True})
    new.get("/me", status=401)
    admin.post("/tokens", {"user_id": user["id"]}, status=409)
    admin.patch(f"/users/{user['id']}", {"disabled": False})
    new.get("/me", status=401)


def test_a_revoked_token_stops_working(admin, teacher, colleague, client):
    made = admin.post("/tokens", {"user_id": teacher.get("/me")["id"]})
    colleague.call("DELETE", f"/tokens/{made['id']}", status=404)
    teacher.call("DELETE", f"/tokens/{made['id']}", status=204)
    Caller(client, made["token"]).get("/me", status=401)


def test_the_only_admin_stays_one(admin):
    for change in ({"disabled": True}, {"role": "teacher"}):
        admin.patch(f"/users/{admin.get('/me')['id']}", change, status=409)


def test_an_admin_steps_down_only_for_one_who_can_sign_in(admin, stranger, visit):
    me, heir = admin.get("/me"), admin.post("/users", {"name": "Heir", "role": "admin"})
    secret = admin.post(f"/users/{heir['id']}/invitations")["secret"]
    for change in ({"disabled": True}, {"role": "teacher"}):
        admin.patch(f"/users/{me['id']}", change, status=409)
    stranger.post("/welcome", {"secret": secret, "password": PASSWORD})
    assert admin.patch(f"/users/{me['id']}", {"role": "teacher"})["role"] == "teacher"


def test_tokens_end_with_the_password(admin, member, stranger, client):
    one, other = (
        Caller(client, stranger.post("/sign-in", {"name": "Member", "password": PASSWORD})["token"])
        for _ in range(2)
    )
    one.call("PUT", "/me/password", {"current_password": PASSWORD, "password": OTHER_PASSWORD})
    other.get("/me", status=401)
    one.get("/me", status=200)
    admin.post(f"/users/{member['id']}/invitations")
    one.get("/me", status=401)


def test_an_admin_sees_and_revokes_a_teachers_tokens(admin, teacher, pages_of):
    pages, user_id = pages_of(admin), teacher.get("/me")["id"]
    [token] = admin.get(f"/tokens?user_id={user_id}")["data"]
    revoke = f"/account/tokens/{token['id']}/revoke"
    assert revoke in pages.get(f"/people/{user_id}").text
    assert pages.post(revoke).url.path == f"/people/{user_id}"
    teacher.get("/me", status=401)
