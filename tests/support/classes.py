"""A class with access codes, and its examinees at a test's own page."""

import re

from fastapi.testclient import TestClient


def make_class(teacher, *names):
    """Its id, and its people in the order given."""
    class_id = teacher.post("/classes", {"name": "Class"})["id"]
    people = [{"name": name} for name in names]
    return class_id, teacher.post(f"/classes/{class_id}/examinees", people)["added"]


def start_by_code(stranger, test_id, person):
    return stranger.start(test_id, None, access_code=person["access_code"])


class Device:
    """A browser of its own, which has no teacher's cookie."""

    def __init__(self, client, test_id):
        self.client, self.home = TestClient(client.app), f"/t/{test_id}"
        self.client.portal = client.portal  # the event loop that the app's writer runs on

    def give_code(self, code):
        return self.client.post(f"{self.home}/code", data={"access_code": code})

    def start(self, person):
        self.give_code(person["access_code"])
        return self.client.post(self.home, data={"examinee_id": person["id"]})

    def answer(self, page, text="right"):
        """Sends the form of a question page that was loaded earlier."""
        action = re.search(r'action="(/attempts/[^"]+)"', page.text)[1]
        return self.client.post(action, data={"choice": dict(options_on(page))[text]})


def options_on(page):
    """Each option's text and id, as shown."""
    found = re.findall(r'name="choice" value="([^"]+)".*?>(right|w\d)<', page.text, re.DOTALL)
    assert found, page.text
    return [(text, option_id) for option_id, text in found]
