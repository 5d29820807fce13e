"""An item that a file updates: what it keeps because the file cannot say, and what it loses."""

import re
from typing import Any, Literal

from hakari.questions.comparing import former_places, is_another_question
from hakari.questions.item import Item, TextFormat
from hakari.questions.markup.images import image_digests
from hakari.questions.markup.rendering import find_images, render

Removal = Literal["picture", "explanation", "topic", "option", "answer", "tolerance"]

_SIMPLE_FORMATS = ("table", "aiken", "gift")
_PICTURE = re.compile(
    r"\s*(?:!\[(?:[^\[\]\\]|\\.)*+\]\(/images/[^()]*+\)|<img\b[^<>]*/images/[^<>]*+>)", re.I
)


def merged(old: Item, new: Item, file_format: str) -> Item:
    """The new item with the old one's pictures, and the fields for which its file has no column."""
    if file_format not in _SIMPLE_FORMATS or old.kind != new.kind:
        return new
    said = new.model_fields_set
    kept = {
        name: getattr(old, name)
        for name in ("topic", "shuffle", *new.own_fields())
        if name not in said and getattr(old, name) != getattr(new, name)
    }
    whole = new
    if (old.explanation and "explanation" not in said) or image_digests(old):
        texts, kept["text_format"] = _merged_texts(old, new)
        whole = new.with_texts(texts)
    return whole.model_copy(update=kept) if kept and not is_another_question(old, new) else new


def removals(old: Item, new: Item) -> list[Removal]:
    lost: dict[Any, object] = {
        "picture": image_digests(old) - image_digests(new),
        "explanation": old.explanation and not new.explanation,
        "topic": old.topic and not new.topic,
        **{what: count > new.parts().get(what, 0) for what, count in old.parts().items()},
    }
    return [what for what, is_lost in lost.items() if is_lost]


def _merged_texts(old: Item, new: Item) -> tuple[list[str], TextFormat]:
    """In the old text format if the new texts read the same in it, or else in HTML."""
    places = former_places(old, new)
    were = [old.stem, old.explanation, *("" if n is None else old.option_texts[n] for n in places)]
    bare = [_PICTURE.sub("", text).strip() for text in were]
    fits = all(
        text == was or render(text, old.text_format) == render(text, new.text_format)
        for text, was in zip(new.texts, bare, strict=True)
    )
    target: TextFormat = old.text_format if fits else "html"
    texts = []
    for index, (was, text) in enumerate(zip(were, new.texts, strict=True)):
        is_option = index > 1
        is_unsaid = index == 1 and "explanation" not in new.model_fields_set
        is_same = is_unsaid or text == bare[index]
        if old.text_format != target:
            was = render(was, old.text_format, inline=is_option)
        if not fits and new.text_format != target:
            text = render(text, new.text_format, inline=is_option)
        if is_same:
            text = was
        elif text and not find_images(text, target):
            text += "".join(_PICTURE.findall(was))
        texts.append(text)
    return texts, target
