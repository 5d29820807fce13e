"""A test's results: the class table and its exports, the figures, and change since another test."""

from functools import partial

from fastapi import APIRouter, Request, Response

from hakari.charts.plots import Axis, histogram
from hakari.charts.svg import Bar, bar_chart
from hakari.messages import Message
from hakari.services.calibration import runs
from hakari.services.fields import Reference
from hakari.services.items.flags import count_doubtful_keys
from hakari.services.results import answers, comparison, missed, patterns, rows, summary
from hakari.services.tests import tests
from hakari.services.tests.levels import points
from hakari.web.attempts.attempt import score_axis
from hakari.web.http.deps import Db, Now
from hakari.web.http.staff import Shown, Staff, page
from hakari.web.http.templating import gettext_of, say
from hakari.web.http.transfers import export_reply

router = APIRouter(prefix="/tests/{test_id}")


@router.get("/results")
def class_table(
    test_id: str,
    request: Request,
    db: Db,
    me: Staff,
    now: Now,
    window: Shown,
    order: rows.Order | None = None,
    search: Reference = "",
    class_id: Reference = "",
) -> Response:
    with db.reading() as session:
        test = tests.get_test(session, test_id, me)
        class_names = tests.choose_class(session, test, class_id)
        order = order or ("name" if test.class_ids else "newest")
        found = rows.list_results(session, test, window, now, order=order, search=search.strip())
        progress = summary.get_progress(session, test, now)
        unusual = answers.unusual_attempts(session, test)
        grading = summary.latest_grading(session, test)
        doubtful_keys = count_doubtful_keys(session, test.bank_id)
        waiting_run_id = runs.waiting_for(session, test.bank_id, me)
    labels, pass_mark = [one.level for one in progress.levels], None
    if grading:
        scale, cuts = grading.scale, grading.levels.cuts
        for at, cut in enumerate(cuts, 1):
            least = points(scale.mark_for(cut), scale.linear)
            labels[at] = Message("{level}, from {score}", level=labels[at], score=least)
        if grading.pass_theta is not None:
            pass_mark = points(scale.mark_for(grading.pass_theta), scale.linear)
    bars = [
        Bar(say(request, label), one.examinees, str(one.examinees))
        for label, one in zip(labels, progress.levels, strict=True)
    ]
    return page(
        request,
        "results/table.html",
        test=test,
        class_names=class_names,
        progress=progress,
        pass_mark=pass_mark,
        level_chart=bar_chart(say(request, Message("Examinees at each level")), bars[::-1]),
        is_running=bool(progress.active) or tests.state_of(test, now) != "closed",
        results=found,
        window=window,
        order=order,
        search=search,
        unusual=unusual,
        doubtful_keys=doubtful_keys,
        waiting_run_id=waiting_run_id,
    )


@router.get("/results/export")
def export(
    test_id: str,
    request: Request,
    db: Db,
    me: Staff,
    now: Now,
    format: rows.Format = "csv",
    class_id: Reference = "",
) -> Response:
    gettext = gettext_of(request)
    with db.reading() as session:
        test = tests.get_test(session, test_id, me)
        tests.choose_class(session, test, class_id)
        file = rows.export_results(
            session, test, format, now, rescore=False, readable=True, gettext=gettext
        )
    return export_reply(file, test.title)


@router.get("/figures")
def figures(
    test_id: str, request: Request, db: Db, me: Staff, class_id: Reference = ""
) -> Response:
    with db.reading() as session:
        test = tests.get_test(session, test_id, me)
        class_names = tests.choose_class(session, test, class_id)
        found = patterns.get_patterns(session, test)
        most_missed = missed.most_missed(session.connection(), test.bank_id, found.attempt_pks)
        others = comparison.earlier_tests(session, test, me)
    spread = partial(
        histogram,
        say(request, Message("Number of examinees at each score")),
        found.scores,
        x=score_axis(request, test.scale),
        y=Axis(say(request, Message("Examinees"))),
    )
    return page(
        request,
        "results/figures.html",
        test=test,
        class_names=class_names,
        found=found,
        missed=most_missed,
        spread=spread,
        others=others,
    )


@router.get("/change")
def change_since(
    test_id: str,
    earlier: Reference,
    request: Request,
    db: Db,
    me: Staff,
    window: Shown,
    rescore: bool = False,
) -> Response:
    with db.reading() as session:
        before, test = (tests.get_test(session, one, me) for one in (earlier, test_id))
        compared = comparison.compare(session, before, test, rescore=rescore)
    return page(
        request,
        "results/change.html",
        test=test,
        earlier=before,
        comparison=compared,
        pairs=window.within(compared.pairs),
        window=window,
        rescore=rescore,
    )
