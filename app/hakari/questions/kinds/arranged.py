"""What matching and ordering share: their key is the way in which their texts are arranged.

So option_texts is sorted, and says nothing of the key. An answer holds indices into it, which mean
the same after a correction has rearranged the texts.
"""

from collections.abc import Mapping
from typing import Any

from hakari.errors import field_error
from hakari.messages import Message
from hakari.questions.comparing import former_places, replaced_options
from hakari.questions.content import Content, Json
from hakari.questions.markup.rendering import plain_text


class Arranged(Content):
    @property
    def arrangement(self) -> list[int]:
        """The key, as indices into option_texts."""
        raise NotImplementedError

    def plain(self, index: int) -> str:
        return plain_text(self.option_texts[index], self.text_format)

    def answer_to(self, other: Content, answered: Json) -> Json:
        """Each variant sorts its texts differently, so they are matched by their fields."""
        there = {place: index for index, place in enumerate(other.option_places)}
        moved = {index: there.get(place) for index, place in enumerate(self.option_places)}
        return {name: list(map(moved.get, indices)) for name, indices in answered.items()}

    def same_key(self, old: Content) -> bool:
        """Texts may have been added, moved, or had a typo mended."""
        if not isinstance(old, Arranged) or old.kind != self.kind:
            return False
        return self.same_arrangement(old, former_places(old, self))

    def same_arrangement(self, old: "Arranged", places: list[int | None]) -> bool:
        return [places[index] for index in self.arrangement] == old.arrangement

    def can_mark(self, old: Content) -> bool:
        sizes = [(one.kind, one.max_marks, len(one.option_texts)) for one in (old, self)]
        return sizes[0] == sizes[1] and not replaced_options(old, self)

    def corrected(self, key: Mapping[str, Any]) -> Json:
        fields = super().corrected(key)
        if Content.model_validate(fields).option_texts != self.option_texts:
            why = Message(
                "A correction can only rearrange what examinees were shown. To change the texts, "
                "edit the question."
            )
            raise field_error(self.own_fields()[0], why)
        return fields
