"""Every page in Chromium: axe-core's WCAG 2.2 AA rules, a small phone's width, and its Japanese."""

from urllib.parse import urlsplit

import httpx2
import pytest
from fastapi.routing import iter_route_contexts
from fastapi.testclient import TestClient
from jinja2 import Environment, PackageLoader

from hakari.cli import demo
from hakari.config import Settings
from hakari.db.batching import Writer
from hakari.errors import UnavailableError
from hakari.services.accounts import tokens, users
from hakari.services.installation import open_database
from hakari.web.http import templating
from hakari.web.http.staff import LOGIN_COOKIE
from hakari.web.main import create_app
from tests.support.accessibility import faults_on
from tests.support.api import Caller
from tests.support.browser import press
from tests.support.english import JAPANESE, english_on, users_texts
from tests.support.site import login_secret, on_loopback
from tests.support.tour import LEGS, Tour

NOT_PAGES = {
    *("/healthz", "/livez", "/metrics", "/readyz"),
    "/banks/{bank_id}/files/export/responses",
    "/banks/{bank_id}/files/templates/{what}",
    "/classes/{class_id}/examinees/{examinee_id}/export",
    "/classes/{class_id}/gradebook.{file_format}",
    "/tests/{test_id}/answers",
    "/tests/{test_id}/attempts/{attempt_id}/examinee/export",
    "/tests/{test_id}/qr",
    "/tests/{test_id}/results/export",
}
HEADINGS_IN_FILES = {"id", "person", "code", "question", "option A", "option B", "answer"}
# The tour's typed key and its pairs, which are shown outside a question's text.
WORDS_IN_QUESTIONS = {"hexagon", "Chile", "Cusco", "Lima", "Norway", "Oslo", "Peru"}
OF_PROGRAMS = ("/api/", "/openapi.json", "/static/", "/images/", "/sounds/")
# tests/web/lti/test_in_browser.py checks these, in an LMS.
IN_AN_LMS = ("/lti/", "lti/")


@pytest.fixture
def site(tmp_path, clock):
    settings = Settings(data_dir=tmp_path, database_url=None, public_url=None)
    database = open_database(settings)
    demo.fill(database)
    yield create_app(settings, database, clock)
    database.engine.dispose()


@pytest.fixture
def tour(site, browser, clock):
    database = site.state.site.database
    with database.writing() as session:
        admin = users.get_user_named(session, demo.USER)
        _, token = tokens.create_token(session, admin, label="Tour", now=clock())
    with (
        TestClient(site) as host,
        on_loopback(host) as url,
        httpx2.Client(base_url=url, timeout=60, trust_env=False) as client,
        browser.new_context(base_url=url, locale="en") as context,
    ):
        login = login_secret(database, token)
        context.add_cookies([{"name": LOGIN_COOKIE, "value": login, "url": url}])
        yield Tour(context.new_page(), Caller(client, token), database, clock)


@pytest.fixture
def loaded_templates(monkeypatch):
    names, load = set(), Environment.get_template

    def note(environment, name, *arguments):
        if "static_url" in environment.filters:  # the report has templates of its own
            names.add(name)
        return load(environment, name, *arguments)

    monkeypatch.setattr(Environment, "get_template", note)
    templating._environment.cache_clear()  # or macros that an earlier test compiled load nothing
    return names


def outage(tour, monkeypatch):
    async def refuse(*_):
        raise UnavailableError("The database is away.")

    tour.page.goto("/")
    tour.page.get_by_label("Your name").fill("Student 01")
    monkeypatch.setattr(Writer, "write", refuse)
    press(tour.page, "Start the demo test")
    yield "an outage"


def api_docs(tour):
    tour.page.goto("/docs")
    tour.page.get_by_text("Save Items").wait_for()
    yield "the API"


def english_at(tour):
    """On the same address in Japanese. A report keeps the language in which it was asked for."""
    html = tour.page.request.get(tour.page.url, headers=JAPANESE).text()
    typed = users_texts(tour.database) | HEADINGS_IN_FILES | WORDS_IN_QUESTIONS
    return english_on(html, typed) if 'lang="ja"' in html[:99] else []


def unvisited_routes(site, paths):
    routes = [
        route
        for route in iter_route_contexts(site.routes)
        if "GET" in route.methods and not route.path.startswith(OF_PROGRAMS + IN_AN_LMS)
    ]
    reached = {next((r.path for r in routes if r.path_regex.match(path)), None) for path in paths}
    return {route.path for route in routes} - reached


def test_every_page_meets_wcag_and_fits_a_phone(site, tour, loaded_templates, monkeypatch):
    faults, paths = [], set()
    for leg in (*(leg(tour) for leg in LEGS), api_docs(tour), outage(tour, monkeypatch)):
        for stop in leg:
            paths.add(urlsplit(tour.page.url).path)
            faults += [f"{leg.__name__}, {stop}: {fault}" for fault in faults_on(tour.page)]
            faults += [f"{leg.__name__}, {stop}: English: {text}" for text in english_at(tour)]
    assert not faults, "\n".join(faults)
    # A new page needs a stop in tests/support/tour.py.
    assert unvisited_routes(site, paths) == NOT_PAGES
    files = PackageLoader("hakari.web", "").list_templates()
    unloaded = {name for name in files if name.endswith(".html")} - loaded_templates
    assert [name for name in unloaded if not name.startswith(IN_AN_LMS)] == []


def test_the_check_finds_what_it_looks_for(page):
    page.set_content("<input><p style='width: 400px; color: #ccc'>Faint and wide</p>")
    found = " ".join(faults_on(page))
    for fault in ("label:", "color-contrast:", "px wide"):
        assert fault in found
