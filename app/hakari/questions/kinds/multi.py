"""Choosing exactly the right options."""

from hakari.messages import Message
from hakari.questions.content import Json
from hakari.questions.kinds.choice import Options


class Multi(Options):
    name = "multi"
    label = Message("Choose several")
    key_hint = Message("Only an answer with exactly these options is right.")
    open_ended = True

    @property
    def guess_chance(self) -> float:
        return 1 / ((1 << len(self.options)) - 1)  # any set of options but the empty one

    def mark(self, shown: Json, answered: Json) -> int:
        looks = dict(enumerate(self.looks))
        chosen = {looks.get(index) for index in self.chosen(answered)}
        return int(chosen == {looks[i] for i, option in enumerate(self.options) if option.correct})
