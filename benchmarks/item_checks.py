"""Checking 10,000 items, beside rendering their texts: python -m benchmarks.item_checks.

The items are the starter bank's, with every formula made different so that no cache helps. The
baseline is markdown-it with its maths plugin and the same LaTeX converter, on every text.
"""

import json
import re
import time
from importlib.resources import files
from itertools import cycle, islice

from markdown_it import MarkdownIt
from math_core import LatexToMathML
from mdit_py_plugins.dollarmath import dollarmath_plugin

from app.questions.item import parse_items

COUNT = 10_000


def variant(item, number):
    def vary(text):
        return re.sub(r"\$([^$]+)\$", rf"$\1 + {number}$", text)

    options = [{**option, "text": vary(option["text"])} for option in item.get("options", [])]
    texts = {"stem": vary(item["stem"]), "explanation": vary(item["explanation"])}
    return {**item, **texts, "options": options, "code": str(number)}


def render_everything(items):
    convert = LatexToMathML().convert_with_local_state
    markdown = MarkdownIt().use(
        dollarmath_plugin, renderer=lambda latex, _: convert(latex, displaystyle=False)
    )
    for item in items:
        for text in (item["stem"], item["explanation"], *(o["text"] for o in item["options"])):
            markdown.render(text)


def seconds(work, items):
    start = time.process_time()
    work(items)
    return time.process_time() - start


def main():
    starter = json.loads((files("app") / "starter/maths.en.json").read_bytes())
    items = [variant(item, n) for n, item in enumerate(islice(cycle(starter), COUNT))]
    ours, baseline = seconds(parse_items, items), seconds(render_everything, items)
    print(f"checked in {ours:.2f} s; baseline {baseline:.2f} s; ratio {baseline / ours:.1f}")


if __name__ == "__main__":
    main()
