import logging
import os
import re
import shutil
import signal
import sys
from pathlib import Path
from types import SimpleNamespace

import httpx2
import pytest
from fastapi.testclient import TestClient
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import text

from hakari.config import Settings
from hakari.logs import Lines
from hakari.web.main import create_app
from tests.support.api import Caller
from tests.support.databases import installed
from tests.support.processes import child_named, eventually
from tests.support.server import serving

SCRAPER = "a-token-for-prometheus"


def scrape(client, token):
    reply = client.get("/metrics", headers={"Authorization": f"Bearer {token}"})
    return {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(reply.raise_for_status().text)
        for sample in family.samples
    }


def test_metrics_are_for_admins_and_count_what_happened(client, teacher, admin):
    assert client.get("/metrics").status_code == 401
    for token, status in ((SCRAPER, 401), (teacher.token, 403)):
        headers = {"Authorization": f"Bearer {token}"}
        assert client.get("/metrics", headers=headers).status_code == status
    bank = teacher.bank()
    teacher.start(teacher.test(bank)).finish()
    teacher.post(f"/banks/{bank}/calibrations", {})
    figures = scrape(client, admin.token)
    assert figures["hakari_requests_total", "start", "201"] == 1
    assert figures["hakari_requests_total", "answer", "200"] == 5
    assert figures["hakari_request_seconds_bucket", "answer", "+Inf"] == 5
    assert figures["hakari_request_seconds_sum", "answer"] > 0
    assert (figures["hakari_jobs", "queued"], figures["hakari_ready",]) == (1, 1)


def test_another_versions_schema_is_healthy_but_not_ready(client, database):
    assert client.get("/readyz").json() == {"status": "ok"}
    with database.transaction() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = 'later'"))
    statuses = [client.get(path).status_code for path in ("/livez", "/healthz", "/readyz")]
    assert statuses == [200, 200, 503]


def test_a_full_disk_is_not_ready(client, on_postgres, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=4096))
    assert client.get("/readyz").status_code == (200 if on_postgres else 503)


def test_an_unforeseen_error_has_a_request_id(settings, database):
    app = create_app(settings, database)
    app.add_api_route("/api/broken", lambda: 1 / 0)
    reply = TestClient(app, raise_server_exceptions=False).get("/api/broken")
    assert (reply.status_code, len(reply.headers["x-request-id"])) == (500, 16)


def test_a_logged_error_shows_its_place_and_not_what_was_typed():
    typed = "my answer"
    try:
        try:
            float(typed)
        except ValueError as error:
            raise KeyError(typed) from error
    except KeyError:
        line = Lines().format(logging.makeLogRecord({"msg": "Failed", "exc_info": sys.exc_info()}))
    assert all(part in line for part in ("float(typed)", "ValueError", "KeyError"))
    assert typed not in line


@pytest.fixture(scope="module")
def site():
    """Two web processes, behind a proxy at 127.0.0.1 alone, that log everything."""
    variables = {
        "HAKARI_LOG_LEVEL": "DEBUG",
        "HAKARI_METRICS_TOKEN": SCRAPER,
        "HAKARI_TRUSTED_PROXIES": "127.0.0.1, 192.0.2.0/24",
    }
    with installed() as (settings, token):
        log, options = settings.data_dir / "log", ("--workers", "2", "--no-worker")
        with (
            log.open("w") as file,
            serving(settings, *options, variables=variables, stderr=file) as server,
        ):
            yield SimpleNamespace(server=server, teacher=Caller(server.client, token), log=log)


@pytest.mark.server
def test_any_web_process_reports_the_requests_of_all(site):
    def counted():
        return scrape(site.server.client, SCRAPER).get(("hakari_requests_total", "static", "404"))

    sent = 0
    for name in ("web-1", "web-2"):
        other = child_named(site.server.process.pid, "web-2" if name == "web-1" else "web-1")
        os.kill(other, signal.SIGSTOP)
        try:
            with httpx2.Client(base_url=site.server.url, trust_env=False) as client:
                sent += client.get("/static/none").status_code == 404
        finally:
            os.kill(other, signal.SIGCONT)
    eventually(lambda: counted() == sent == 2)


@pytest.mark.server
def test_the_log_has_each_request_by_its_id_and_no_secret(site):
    client = site.server.client
    link = re.search(r"/welcome/\w+", "".join(site.server.process.stdout.readline() for _ in "12"))
    question = {"code": "q", "kind": "text", "stem": "Capital?", "answers": ["Paris"]}
    sitting = site.teacher.start(
        site.teacher.test(site.teacher.bank([question]), length=1), "Pupil"
    )
    sitting.reply({"text": "Marseille"})
    client.get(link[0])
    client.post("/sign-in", data={"name": "teacher", "password": "open sesame"})
    client.get("/no-such-hush")
    request_id = client.get("/?code=hush").headers["x-request-id"]
    eventually(lambda: f"{request_id} GET / 200" in site.log.read_text())
    log = site.log.read_text()
    assert "PUT /api/v1/attempts/{attempt_id}/answers/{position} 200" in log
    assert "GET /welcome/{secret} 200" in log
    secrets = (link[0], sitting.token, site.teacher.token, "Marseille", "Pupil", "sesame", "hush")
    assert [secret for secret in secrets if secret in log] == []


@pytest.mark.parametrize(("sender", "trusted"), [("127.0.0.1", True), ("127.0.0.2", False)])
@pytest.mark.server
def test_only_a_trusted_proxy_can_say_that_a_request_came_by_https(site, sender, trusted):
    transport = httpx2.HTTPTransport(local_address=sender)
    headers = {"X-Forwarded-Proto": "https"}
    with httpx2.Client(base_url=site.server.url, transport=transport, headers=headers) as client:
        reply = client.post(f"/t/{site.teacher.test()}", data={"examinee": "Student 01"})
    assert ("; Secure" in reply.headers["set-cookie"]) == trusted


def test_every_setting_is_documented():
    page = (Path(__file__).parents[2] / "docs/operations.md").read_text()
    documented = set(re.findall(r"^\| `HAKARI_(\w+)`", page, re.MULTILINE))
    assert documented == {name.upper() for name in Settings.model_fields}


def test_every_setting_reaches_the_containers():
    compose = (Path(__file__).parents[2] / "docker-compose.yml").read_text()
    passed_on = {name.lower() for name in re.findall(r"^ +HAKARI_(\w+):", compose, re.MULTILINE)}
    assert passed_on == Settings.model_fields.keys() - {"data_dir"}  # that one is the image's


def test_a_bad_setting_is_named(hakari, monkeypatch):
    monkeypatch.setenv("HAKARI_TRUSTED_PROXIES", "the proxy")
    refused = hakari("backup", "file")
    assert refused.status == 1
    assert "HAKARI_TRUSTED_PROXIES" in refused.err
