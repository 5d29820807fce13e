"""What holds across the teachers' pages."""

from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from hakari.web.http.staff import LOGIN_COOKIE
from tests.support.site import login_secret


@pytest.mark.parametrize(
    ("zone", "shown"),
    [("Asia/Tokyo", "2 Jan 2030, 08:30"), ("Nowhere/Else", "1 Jan 2030, 23:30 UTC")],
)
def test_times_are_in_the_readers_zone(teacher, client, pages_of, clock, zone, shown):
    clock.now = datetime(2030, 1, 1, 23, 30, tzinfo=UTC)
    teacher.bank()
    client.cookies.set("hakari_zone", zone)
    assert shown in pages_of(teacher).get("/audit").text


def test_the_browser_tells_its_zone(teacher, database, server, browser):
    login = {"name": LOGIN_COOKIE, "value": login_secret(database, teacher.token)}
    with browser.new_context(base_url=server.url, locale="en", timezone_id="Asia/Tokyo") as context:
        context.add_cookies([login | {"url": server.url}])
        page = context.new_page()
        page.goto(f"/tests/new?bank_id={teacher.bank()}")
        expect(page.get_by_label("Time zone")).to_have_value("Asia/Tokyo")
        page.goto("/audit")
        expect(page.locator("tbody")).to_contain_text("+0900")


def test_a_preview_leads_back_to_its_test(teacher, pages_of):
    test = teacher.test()
    assert f'href="/tests/{test}"' in pages_of(teacher).post(f"/tests/{test}/preview").text
