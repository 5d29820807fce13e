"""Checking 10,000 items, beside rendering their texts: python -m benchmarks.item_checks.

The items are the starter bank's, with every formula made different so that no cache helps. The
baseline is markdown-it with its maths plugin and the same LaTeX converter, on every text.
"""

from markdown_it import MarkdownIt
from math_core import LatexToMathML
from mdit_py_plugins.dollarmath import dollarmath_plugin

from benchmarks import usage
from benchmarks.starter_items import STARTER_ITEMS, variants
from hakari.questions.item import parse_items

COUNT = 10_000


def render_everything(items):
    convert = LatexToMathML().convert_with_local_state
    markdown = MarkdownIt().use(
        dollarmath_plugin, renderer=lambda latex, _: convert(latex, displaystyle=False)
    )
    for item in items:
        for text in (item["stem"], item["explanation"], *(o["text"] for o in item["options"])):
            markdown.render(text)


def main():
    items = variants(STARTER_ITEMS, COUNT)
    _, ours = usage.cpu_timed(parse_items, items)
    _, baseline = usage.cpu_timed(render_everything, items)
    print(f"checked in {ours:.2f} s; baseline {baseline:.2f} s; ratio {baseline / ours:.1f}")


if __name__ == "__main__":
    main()
