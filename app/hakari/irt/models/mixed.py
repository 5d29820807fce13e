"""One fit of items with different numbers of marks. Those with the same number are one part."""

from collections.abc import Iterator
from dataclasses import fields, replace
from typing import Literal, NamedTuple

import numpy as np

from hakari.irt.data import Bools, Floats, Ints, Prior
from hakari.irt.models.base import ItemModel
from hakari.irt.models.logistic import LogisticModel, LogisticName
from hakari.irt.models.parameters import Parameters
from hakari.irt.models.polytomous import PolytomousModel

ModelName = Literal["1pl", "2pl", "3pl", "gpcm", "graded"]


def make_model(name: ModelName, prior: Prior | None, max_marks: Ints) -> ItemModel:
    """Items of one mark follow the logistic model that is named, or else the 2PL. The others
    follow the graded model if that is named, or else the partial credit model.
    """
    logistic: LogisticName = "2pl" if name == "gpcm" or name == "graded" else name
    if max_marks.max(initial=1) == 1:
        return LogisticModel(logistic, prior, max_marks)
    return MixedModel(logistic, prior, max_marks, graded=name == "graded")


class Part(NamedTuple):
    """cells is where the model's array lies in the whole one, flattened, and rows its table."""

    model: LogisticModel
    items: Ints
    cells: Ints
    rows: Ints


class MixedModel(ItemModel):
    """After the slopes and the intercepts, the parts' other parameters run on from row to row.

    So an item with many marks costs no more than its own steps. Tables have a row a category.
    """

    def __init__(
        self, name: LogisticName, prior: Prior | None, max_marks: Ints, *, graded: bool
    ) -> None:
        super().__init__(prior, max_marks, shared_slope=name == "1pl")
        self.graded, self.table_shape = graded, (len(self.categories),)
        self.parts: list[Part] = []
        n_items, used = len(max_marks), 2 * len(max_marks)
        for marks in np.unique(max_marks).tolist():
            items = np.flatnonzero(max_marks == marks)
            own = prior and _select(prior, items)
            model = (
                LogisticModel(name, own, max_marks[items])
                if marks == 1
                else PolytomousModel(own, max_marks[items], graded=graded)
            )
            others = used + np.arange(marks * len(items)).reshape(marks, -1)  # c, or deviations
            used += others.size
            cells = np.vstack([items, n_items + items, others])
            self.parts.append(Part(model, items, cells, self.categories.row[: marks + 1, items]))
        self.shape = (-(-used // n_items), n_items)
        self.n_free = max(part.model.n_free for part in self.parts)

    def recentre(self, b: Floats) -> None:
        super().recentre(b)
        for part in self.parts:
            part.model.recentre(b[part.items])

    def pack(self, parameters: Parameters) -> Floats:
        items = np.zeros(self.shape)
        for part in self.parts:
            items.put(part.cells, part.model.pack(parameters[part.items]))
        return items

    def unpack(self, items: Floats, answered: Bools) -> Parameters:
        a, b, c = np.empty((3, len(answered)))
        offsets = np.full((len(answered), self.max_marks.max()), np.nan)
        for part, own in self._split(items):
            found, at = part.model.unpack(own, answered[part.items]), part.items
            a[at], b[at], c[at] = found.a, found.b, found.c
            offsets[at, : len(part.rows) - 1] = 0 if found.offsets is None else found.offsets
        return Parameters(a, b, c, offsets, self.graded)

    def first_items(self, counts: Ints, start: Parameters | None) -> Floats:
        items = np.zeros(self.shape)
        for part in self.parts:
            own = start[part.items] if start else None
            items.put(part.cells, part.model.first_items(counts[part.rows], own))
        return items

    def steepness(self, items: Floats) -> Floats:
        result = np.empty(items.shape[1])
        for part, own in self._split(items):
            result[part.items] = part.model.steepness(own)
        return result

    def log_table(self, items: Floats, nodes: Floats) -> Floats:
        table = np.empty((len(self.categories), len(nodes)))
        for part, own in self._split(items):
            table[part.rows] = part.model.log_table(own, nodes)
        return table

    def log_prior(self, items: Floats) -> Floats:
        result = np.empty(items.shape[1])
        for part, own in self._split(items):
            result[part.items] = part.model.log_prior(own)
        return result

    def m_step(self, items: Floats, nodes: Floats, counts: Floats, blur: float = 0.0) -> Floats:
        result = np.zeros((3, items.size))
        for part, own in self._split(items):
            result[:, part.cells] = part.model.m_step(own, nodes, counts[part.rows], blur)
        return result.reshape(3, *items.shape)

    def scale_information(self, items: Floats, moved: Bools) -> Floats:
        each = [
            part.model.scale_information(own, moved[part.items]) for part, own in self._split(items)
        ]
        return np.asarray(sum(each))

    def keep_in_range(self, items: Floats, before: Floats) -> None:
        for part, own in self._split(items):
            part.model.keep_in_range(own, before.take(part.cells))
            items.put(part.cells, own)

    def column_gradients(self, items: Floats, nodes: Floats) -> Floats:
        gradients = np.zeros((len(self.categories), self.n_free, len(nodes)))
        for (model, _, _, rows), own in self._split(items):
            gradients[rows.ravel(), : model.n_free] = model.column_gradients(own, nodes)
        return gradients

    def complete_information(self, items: Floats, nodes: Floats, counts: Floats) -> Floats:
        blocks = np.zeros((items.shape[1], self.n_free, self.n_free))
        for (model, at, _, rows), own in self._split(items):
            size = model.n_free
            blocks[at, :size, :size] = model.complete_information(own, nodes, counts[rows])
        return blocks

    def _split(self, items: Floats) -> Iterator[tuple[Part, Floats]]:
        return ((part, items.take(part.cells)) for part in self.parts)


def _select(prior: Prior, items: Ints) -> Prior:
    values = {field.name: getattr(prior, field.name) for field in fields(prior)}
    return replace(prior, **{name: one[items] for name, one in values.items() if np.ndim(one)})
