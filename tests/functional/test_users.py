from sqlalchemy import select

from app.models import ApiToken
from tests.support.api import Caller


def test_an_admin_adds_a_teacher_and_shuts_them_out_again(admin, client, database):
    user = admin.post("/users", {"name": "New", "password": "long enough phrase"}, status=201)
    admin.post("/users", {"name": "NEW"}, status=409)
    new = Caller(client, admin.post("/tokens", {"user_id": user["id"]})["token"])
    assert new.get("/me")["role"] == "teacher"
    new.get("/users", status=403)
    new.post("/tokens", {"user_id": admin.get("/me")["id"]}, status=404)
    with database.reading() as session:
        assert not any(
            new.token[3:] in stored for stored in session.scalars(select(ApiToken.digest))
        )
    admin.patch(f"/users/{user['id']}", {"disabled": True})
    new.get("/me", status=401)


def test_a_revoked_token_stops_working(teacher, colleague, client):
    made = teacher.post("/tokens", {"label": "script"})
    colleague.call("DELETE", f"/tokens/{made['id']}", status=404)
    teacher.call("DELETE", f"/tokens/{made['id']}", status=204)
    Caller(client, made["token"]).get("/me", status=401)


def test_the_only_admin_stays_one(admin):
    for change in ({"disabled": True}, {"role": "teacher"}):
        admin.patch(f"/users/{admin.get('/me')['id']}", change, status=409)
