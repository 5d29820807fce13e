"""Comparing the keys of two wordings of an item."""

from app.questions.item import Content


def right_options(content: Content) -> list[int]:
    return [index for index, option in enumerate(content.options) if option.correct]


def key_differs(old: Content, new: Content) -> bool:
    """Whether another answer is right now. Rewording or reordering the options changes no key."""
    if (old.kind, set(old.answers), old.tolerance) != (new.kind, set(new.answers), new.tolerance):
        return True
    was_right = {option.text: option.correct for option in old.options}
    if any(was_right.get(option.text, option.correct) != option.correct for option in new.options):
        return True
    right_texts = [{o.text for o in content.options if o.correct} for content in (old, new)]
    return right_texts[0] != right_texts[1] and right_options(old) != right_options(new)


def options_line_up(old: Content, new: Content) -> bool:
    """Whether option i of one wording is option i of the other, so that choices carry over."""
    if (old.kind, len(old.options)) != (new.kind, len(new.options)):
        return False
    old_texts = [option.text for option in old.options]
    return all(
        option.text == text or option.text not in old_texts
        for option, text in zip(new.options, old_texts, strict=True)
    )
