"""The REST API as tests use it, in this process or over a socket."""

import time
from datetime import UTC, datetime

from hakari.services.accounts import tokens, users


def choice_item(code, **fields):
    """Its right option reads "right", so that a test can answer it either way."""
    options = [{"text": text, "correct": text == "right"} for text in ("right", "w1", "w2", "w3")]
    return {"code": code, "kind": "choice", "stem": f"Item {code}", "options": options, **fields}


def spread_items(count=12, low=-2.0, high=2.0):
    step = (high - low) / (count - 1)
    return [choice_item(f"q{index}", a=1.0, b=low + index * step) for index in range(count)]


def code_of(attempt):
    """The code of the choice_item that the attempt is on."""
    return attempt["question"]["stem_html"].split("Item ")[1].split("<")[0]


def option_id(attempt, text):
    return next(o["id"] for o in attempt["question"]["options"] if o["html"] == text)


def add_user(database, name, role="teacher"):
    """Gives the new user's API token."""
    now = datetime.now(UTC)
    with database.writing() as session:
        user = users.add_user(
            session, users.NewUser(name=name, role=role), password_hash=None, now=now
        )
        return tokens.create_token(session, user, label="test", now=now)[1]


class Caller:
    """Someone with a token, or with none. A call asserts its status and gives the JSON."""

    def __init__(self, client, token=None):
        self.client, self.token = client, token

    def send(self, method, path, **kwargs):
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        headers |= kwargs.pop("headers", {})
        return self.client.request(method, f"/api/v1{path}", headers=headers, **kwargs)

    def call(self, method, path, body=None, *, status=None, **kwargs):
        reply = self.send(method, path, json=body, **kwargs)
        assert reply.status_code == status if status else reply.is_success, reply.text
        return reply.json() if reply.content else None

    def get(self, path, **kwargs):
        return self.call("GET", path, **kwargs)

    def post(self, path, body=None, **kwargs):
        return self.call("POST", path, body, **kwargs)

    def patch(self, path, body, **kwargs):
        return self.call("PATCH", path, body, **kwargs)

    def bank(self, items=None, **fields):
        bank = self.post("/banks", {"name": "Bank", "auto_calibrate": False, **fields})
        self.post(f"/banks/{bank['id']}/items", spread_items() if items is None else items)
        return bank["id"]

    def items(self, bank_id):
        return {item["code"]: item for item in self.get(f"/banks/{bank_id}/items")["data"]}

    def test(self, bank_id=None, **settings):
        body = {"bank_id": bank_id or self.bank(), "title": "Quiz", **settings}
        return self.post("/tests", body)["id"]

    def results(self, test_id):
        return self.get(f"/tests/{test_id}/results")["data"]

    def import_responses(self, bank_id, data, **kwargs):
        files = {"file": ("responses.csv", data)}
        return self.post(f"/banks/{bank_id}/imports/responses", files=files, **kwargs)

    def await_run(self, run_id, seconds=60):
        """For a real worker."""
        deadline = time.monotonic() + seconds
        while (run := self.get(f"/calibrations/{run_id}"))["status"] in ("queued", "running"):
            assert time.monotonic() < deadline, run
            time.sleep(0.02)
        return run

    def start(self, test_id, examinee="Student 01", **fields):
        started = self.post(f"/tests/{test_id}/attempts", {"examinee": examinee, **fields})
        return AttemptCaller(self.client, started)


class AttemptCaller(Caller):
    """An examinee in the middle of an attempt. state is the latest reply."""

    def __init__(self, client, started):
        super().__init__(client, started["token"])
        self.state, self.id, self.codes = started, started["id"], []

    def reload(self):
        self.state = self.get(f"/attempts/{self.id}")
        return self.state

    def put(self, position, body, **kwargs):
        return self.call("PUT", f"/attempts/{self.id}/answers/{position}", body, **kwargs)

    def reply(self, body):
        self.state = self.put(self.state["question"]["position"], body)
        return self.state

    def answer(self, right=True):
        self.codes.append(code_of(self.state))
        return self.reply({"choice": [option_id(self.state, "right" if right else "w1")]})

    def finish(self, is_right=lambda code: True):
        while self.state["question"]:
            self.answer(is_right(code_of(self.state)))
        return self.state
