"""A test's forecast, with its charts."""

from collections.abc import Callable
from functools import partial

from fastapi import APIRouter, Request, Response
from markupsafe import Markup

from hakari.charts.plots import Axis, Line, Points, plot
from hakari.charts.svg import Bar, bar_chart
from hakari.errors import InvalidError
from hakari.irt.adaptive.forecast import GRADING_RMSE
from hakari.messages import Message
from hakari.services.tests import forecasts, tests
from hakari.services.tests.forecasts import Outlook
from hakari.web.http.deps import Db
from hakari.web.http.staff import Staff, page
from hakari.web.http.templating import say

router = APIRouter()

_MOST_SEEN = 6


@router.get("/tests/{test_id}/forecast")
def show(test_id: str, request: Request, db: Db, me: Staff, thorough: bool = False) -> Response:
    shown = partial(page, request, "tests/forecast.html", thorough=thorough)
    with db.reading() as session:
        test = tests.get_test(session, test_id, me)
        try:
            outlook = forecasts.for_test(session, test, thorough=thorough)
        except InvalidError as error:
            return shown(test=test, forecast=None, unmet=error.message)
    charts = _charts(outlook, partial(say, request))
    return shown(test=test, forecast=outlook.forecast, grading_rmse=GRADING_RMSE, charts=charts)


def _charts(outlook: Outlook, words: Callable[[str], str]) -> dict[str, Markup]:
    rows = outlook.forecast.by_ability
    theta, error, length = zip(*((row.theta, row.rmse, row.length) for row in rows), strict=True)
    ability = Axis(words(Message("True ability, θ")))
    bar = Line(
        [theta[0], theta[-1]],
        [GRADING_RMSE] * 2,
        words(Message("Precise enough for grading")),
        "muted",
        dashed=True,
    )
    typical = words(Message("Typical error"))
    most_seen = list(outlook.exposure.items())[:_MOST_SEEN]
    return {
        "error": plot(
            words(Message("Error by ability")),
            [bar, Line(theta, error, typical), Points(theta, error)],
            x=ability,
            y=Axis(typical, low=0),
        ),
        "length": plot(
            words(Message("Length by ability")),
            [Line(theta, length), Points(theta, length)],
            x=ability,
            y=Axis(words(Message("Questions")), low=0, whole=True),
        ),
        "exposure": bar_chart(
            words(Message("The questions that are seen most")),
            [Bar(code, share, f"{share:.0%}") for code, share in most_seen],
            full=1,
        ),
    }
