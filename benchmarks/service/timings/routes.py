"""Times each route through a test client, and counts its queries."""

import re
import time
from dataclasses import dataclass, replace

from sqlalchemy import event

from tests.support.accounts import PASSWORD
from tests.support.calls import ANYONE, EXAMINEE, pattern_of
from tests.support.lms import running_lms
from tests.support.lti import deliver, launch, submit
from tests.support.page_calls import PAGE_CALLS
from tests.support.rest_calls import REST_CALLS

_IDS = re.compile(r"(?:(?<=visits/)|(?<=attempts/)|(?<=answers/))\w+")

# The dearer ways to ask for a route that the tables already hold.
_VARIANTS = [
    "/banks/{bank}?q=what+12&sort=answers",
    "/tests/{test}",
    "/tests/{test}/results?order=theta&rescore=true",
    "/tests/{test}/results?search=99",
    "/tests/{test}/results/export?format=xlsx",
    "/tests/{test}/answers?format=xlsx",
    "/tests/{exit_test}/results",
    "/tests/{exit_test}/figures",
    "/tests/{test}/change?earlier={entry_test}",
    "/tests/{exit_test}/change?earlier={entry_test}&rescore=true",
]
_BY_PATTERN = {call.pattern: call for call in PAGE_CALLS}
CALLS = [
    *PAGE_CALLS,
    *(replace(_BY_PATTERN[pattern_of("GET", path)], line=f"GET {path}") for path in _VARIANTS),
    *REST_CALLS,
]


@dataclass(frozen=True)
class Timing:
    """Of the first call, which may fill a cache, and of the next."""

    first_ms: float
    ms: float
    queries: int | None = None
    kind: str = "command"


def kind_of(call, reply):
    if "attachment" in reply.headers.get("content-disposition", ""):
        return "download"
    if not call.is_page:
        return "REST"
    if call.method == "POST":
        return "form"
    return "other page" if call.allowed in (ANYONE, EXAMINEE) else "teacher's page"


class Meter:
    """Times each request of the school's client. last is that of the latest one."""

    def __init__(self, school):
        self.school, self.in_lms, self.who, self._reads = school, {}, "", 0
        school.client.event_hooks = {"request": [self._begin], "response": [self._end]}
        event.listen(school.database.engine, "checkout", self._trace)

    def _trace(self, connection, *_):  # at the driver, which prepared statements go to directly
        connection.set_trace_callback(self._count)

    def _count(self, sql):
        self._reads += sql.startswith(("SELECT", "WITH"))

    def _begin(self, _):
        self._reads, self._began = 0, time.process_time()

    def _end(self, reply):
        spent = 1000 * (time.process_time() - self._began)
        self.last = Timing(spent, spent, self._reads, "in an LMS")
        line = f"{reply.request.method} {_IDS.sub('{id}', reply.request.url.path)}"
        if " /lti/" in line:
            line += self.who
            self.in_lms[line] = replace(
                self.last, first_ms=self.in_lms.get(line, self.last).first_ms
            )

    def time_calls(self, calls):
        def once(call):
            reply = self.school.send(call, call.user)
            assert reply.status_code == call.status, (call.line, reply.text)
            return replace(self.last, kind=kind_of(call, reply))

        found = {}
        for call in calls:
            found[call.line] = first = once(call)
            if call.method != "GET":
                self.school.put_back()
            elif first.kind != "download":
                found[call.line] = replace(once(call), first_ms=first.ms)
        return found

    def time_lms(self, class_size):
        """An LMS is connected, a teacher adds a test to a course, and all its students sit it."""
        school, client, self.in_lms = self.school, self.school.client, {}
        with running_lms("moodle", "http://testserver", school.clock, client) as lms:
            self.who, link = "", school.admin.post("/registration-links")["url"]
            link += f"&openid_configuration={lms.url}/openid&registration_token=reg"
            client.get(link), client.post(link), client.get("/lti/jwks")
            lms.enrol("teacher", "teacher")
            self.who = ", to add a test"
            page = submit(client, launch(client, lms, "teacher"), name="owner", password=PASSWORD)
            new = {"bank_id": school.things["owner"]["bank"], "title": "New", "purpose": "check"}
            signed = re.search(
                'name="JWT" value="(.*?)"', submit(client, page, "/choice", **new).text
            )
            lms.answer("/picked", {}, {}, f"JWT={signed[1]}".encode())
            [activity], self.who = lms.activities, ", a student"
            for number in range(class_size):
                lms.enrol(f"s{number}")
                client.cookies.clear()
                page = submit(client, launch(client, lms, f"s{number}", activity))
                while 'name="skip"' in page.text:
                    page = submit(client, page, skip="1")
            client.get(f"{page.url.path}/answers/1")
            deliver(school.database, school.clock)
            client.get("/lti/login", params=lms.login("s0", activity))
            self.who = ", the teacher"
            client.post(f"{launch(client, lms, 'teacher', activity).url}/resend")
        school.put_back()
        return self.in_lms
