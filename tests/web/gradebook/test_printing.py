from hakari.web.http.staff import LOGIN_COOKIE
from tests.support.api import choice_item
from tests.support.browser import printed_pages
from tests.support.site import on_loopback
from tests.support.term import Term

LONG = "A long title that will not fit on one line " * 4


def test_a_long_year_prints_on_one_page_for_each_student(page, client, teacher, clock, pages_of):
    items = [choice_item(f"q{at}", a=1, b=0, topic=f"{at} {LONG[:80]}") for at in range(15)]
    term = Term(teacher, clock, (LONG, "Bo", "Cy"), items)
    for week in range(50):
        if week < 5:
            test_id = teacher.test(term.bank_id, class_id=term.id, length=15, title=LONG)
            teacher.start(test_id, "Bo").finish()
            teacher.start(test_id, LONG).finish(lambda code, week=week: int(code[1:]) > 3 * week)
        else:
            term.week({"title": LONG, "closes_at": clock().isoformat()})
    with on_loopback(client) as address:
        login = {"name": LOGIN_COOKIE, "value": pages_of(teacher).secret, "url": address}
        page.context.add_cookies([login])
        page.goto(f"{address}{term.path}/reports")
        assert page.locator(".report").first.locator(".reasons li").count() >= 2
        assert [printed_pages(page, paper) for paper in ("A4", "Letter")] == [3, 3]


def test_a_term_prints_its_topics_whole(page, client, teacher, clock, pages_of):
    topics = ("Exponential and logarithmic functions", "Vectors", "Sequences")
    items = [choice_item(f"q{at}", a=1, b=0, topic=topic) for at, topic in enumerate(topics)]
    term = Term(teacher, clock, ("Bo",), items)
    teacher.start(teacher.test(term.bank_id, class_id=term.id, length=3), "Bo").finish()
    with on_loopback(client) as address:
        login = {"name": LOGIN_COOKIE, "value": pages_of(teacher).secret, "url": address}
        page.context.add_cookies([login])
        page.set_viewport_size({"width": 700, "height": 1000})
        page.emulate_media(media="print")
        page.goto(f"{address}{term.path}/reports")
        name = page.locator(".what", has_text=topics[0])
        assert name.evaluate("one => one.scrollWidth <= one.clientWidth")
