"""The starter bank's questions, as many times over as a benchmark needs."""

import json
import re
from importlib.resources import files
from itertools import cycle, islice

STARTER_ITEMS = json.loads((files("hakari") / "starter/maths.en.json").read_bytes())
STARTER_CHOICES = [item for item in STARTER_ITEMS if item["kind"] == "choice"]  # Aiken's one kind


def variants(items, count):
    """Every formula is made different, so that no cache helps."""
    return [_variant(item, number) for number, item in enumerate(islice(cycle(items), count))]


def _variant(item, number):
    def vary(text):
        return re.sub(r"\$([^$]+)\$", rf"$\1 + {number}$", text)

    options = [{**option, "text": vary(option["text"])} for option in item.get("options", [])]
    texts = {"stem": vary(item["stem"]), "explanation": vary(item["explanation"])}
    return {**item, **texts, "options": options, "code": str(number)}
