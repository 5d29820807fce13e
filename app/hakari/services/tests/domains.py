"""An attempt's domain: the questions that its test could ask when it started.

The score is the share of their marks that is expected on the attempt's own parameter set. Neither
a domain nor a set ever changes, so a score stays as it was issued without being stored.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache, partial
from hashlib import blake2b
from typing import Any, Protocol

from sqlalchemy import Connection, select

from hakari.irt.curve import ScoreCurve
from hakari.library.entries import Entry, parameters_of
from hakari.models import Domain
from hakari.models.base import insert_for
from hakari.services.banks.parameter_sets import read_sets
from hakari.services.cache import Cache
from hakari.services.tests.levels import Grading, Scale, cut_of, levels_of

_curves: Cache[ScoreCurve] = Cache(2048)
_gradings: Cache[Grading] = Cache(2048)


class GradedTest(Protocol):
    """A Test or a CachedTest."""

    @property
    def stamp(self) -> str: ...
    @property
    def rules(self) -> Any: ...
    @property
    def levels(self) -> list[Any] | None: ...
    @property
    def scale(self) -> dict[str, Any] | None: ...


def domain_id_of(bank_id: str, item_pks: list[int]) -> str:
    """It follows from the questions, so that every process finds the same one."""
    return blake2b(f"{bank_id}{item_pks}".encode(), digest_size=10).hexdigest()


def store_domain(connection: Connection, bank_id: str, item_pks: list[int]) -> str:
    domain_id = domain_id_of(bank_id, item_pks)
    new = insert_for(connection, Domain).values(id=domain_id, bank_id=bank_id, item_pks=item_pks)
    connection.execute(new.on_conflict_do_nothing())
    return domain_id


def get_curves(
    connection: Connection, pairs: Collection[tuple[str, str]]
) -> dict[tuple[str, str], ScoreCurve]:
    """By set id and domain id. However many they are, it takes two queries at most."""
    sets = cache(lambda: read_sets(connection, {set_id for set_id, _ in pairs}))
    domains = cache(lambda: read_domains(connection, {domain_id for _, domain_id in pairs}))

    def load(set_id: str, domain_id: str) -> ScoreCurve:
        return curve_over(sets()(set_id), domains()[domain_id])

    return {pair: _curves.get(pair, partial(load, *pair)) for pair in pairs}


def get_curve(connection: Connection, set_id: str, domain_id: str) -> ScoreCurve:
    ids = set_id, domain_id
    return _curves.get(ids, lambda: get_curves(connection, [ids])[ids])


def read_domains(connection: Connection, ids: Collection[str]) -> dict[str, list[int]]:
    query = select(Domain.id, Domain.item_pks).where(Domain.id.in_(ids))
    return dict(connection.execute(query).all())


def curve_over(entries: Mapping[int, Entry], item_pks: Iterable[int]) -> ScoreCurve:
    return ScoreCurve(parameters_of([entries[pk] for pk in item_pks if pk in entries]))


def get_grading(connection: Connection, test: GradedTest, set_id: str, domain_id: str) -> Grading:
    def load() -> Grading:
        curve, rules = get_curve(connection, set_id, domain_id), dict(test.rules)
        pass_theta = cut_of(curve, rules.get("pass_score"), rules.get("pass_theta"))
        return Grading(Scale(curve, test.scale), levels_of(test.levels, curve), pass_theta)

    return _gradings.get((test.stamp, set_id, domain_id), load)


def by_grading(
    connection: Connection, test: GradedTest, attempts: Iterable[tuple[str, str]]
) -> Iterator[tuple[Grading, list[int]]]:
    """Given each attempt's set id and domain id: each grading, with the places of its attempts."""
    places = defaultdict(list)
    for place, ids in enumerate(attempts):
        places[ids].append(place)
    return ((get_grading(connection, test, *ids), own) for ids, own in places.items())
