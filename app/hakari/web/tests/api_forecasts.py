from typing import Annotated

from fastapi import APIRouter, Body, Query
from pydantic import BaseModel, Field

from hakari.irt.adaptive.forecast import AtAbility, Gap, Suggestion
from hakari.services.banks import banks
from hakari.services.tests import forecasts, tests
from hakari.services.tests.settings import Design
from hakari.web.http.auth import Me
from hakari.web.http.deps import Db

router = APIRouter(tags=["tests"])

Thorough = Annotated[bool, Query(description="Simulate 60,000 answers, which takes seconds.")]


class ForecastOut(BaseModel):
    """From simulated attempts by examinees drawn from N(0, 1), with the parameters as true."""

    attempts: int
    rmse: float
    wrong_level: int = Field(description="How many in 100 get the wrong level.")
    mean_length: float
    shortest: int
    longest: int
    by_ability: list[AtAbility]
    exposure: dict[str, float] = Field(description="The share of attempts that saw each code.")
    unused: int = Field(description="Items in use that no attempt saw.")
    provisional: int
    gaps: list[Gap] = Field(description="The difficulties at which the bank needs more items.")
    suggestion: Suggestion | None = Field(description="A length for grading, if the bank has one.")
    long_enough: bool = Field(description="For grading, it need not be longer.")


@router.post("/banks/{bank_id}/forecasts")
def forecast_for_bank(
    bank_id: str,
    design: Annotated[Design, Body(examples=[{"length": 10}])],
    db: Db,
    me: Me,
    thorough: Thorough = False,
) -> ForecastOut:
    """What a test with these settings would be like. Nothing is saved."""
    with db.reading() as session:
        bank = banks.get_bank(session, bank_id, me)
        outlook = forecasts.for_bank(session, bank, design, thorough=thorough)
    return ForecastOut.model_validate(outlook.as_fields())


@router.get("/tests/{test_id}/forecast")
def forecast_for_test(test_id: str, db: Db, me: Me, thorough: Thorough = False) -> ForecastOut:
    """The same, for a test's own settings and parameter set."""
    with db.reading() as session:
        test = tests.get_test(session, test_id, me)
        outlook = forecasts.for_test(session, test, thorough=thorough)
    return ForecastOut.model_validate(outlook.as_fields())
