"""Reading 1,000 and 10,000 questions in each format: python -m benchmarks.files.questions

The questions are the starter bank's plain ones, with each formula changed so that no cache helps.
The baseline is checking the same questions when they are already in memory, which every import
must do. Times are CPU seconds. Name formats on the command line to run only those, and add
--memory for the peak of what Python allocates. With --checks, the checking itself is timed.
"""

import json
import re
import sys
import tracemalloc
from html import escape
from importlib.resources import files
from itertools import cycle, islice

from markdown_it import MarkdownIt
from math_core import LatexToMathML
from mdit_py_plugins.dollarmath import dollarmath_plugin

from benchmarks import usage
from hakari.formats.questions.exporting import html_texts
from hakari.formats.questions.files import read_items, write_items
from hakari.questions.item import parse_items
from hakari.questions.markup.formulas import to_mathml

# Those that every format holds, and that are the baseline for the service's speed.
STARTER_ITEMS = [
    item
    for item in json.loads((files("hakari") / "starter/maths.en.json").read_bytes())
    if item["kind"] != "gaps" and "variables" not in item
]
STARTER_CHOICES = [item for item in STARTER_ITEMS if item["kind"] == "choice"]  # Aiken's one kind
COUNTS = (1_000, 10_000)


def variants(items, count):
    """Every formula is made different, so that no cache helps."""
    return [_variant(item, number) for number, item in enumerate(islice(cycle(items), count))]


def _variant(item, number):
    def vary(text):
        return re.sub(r"\$([^$]+)\$", rf"$\1 + {number}$", text)

    options = [{**option, "text": vary(option["text"])} for option in item.get("options", [])]
    texts = {"stem": vary(item["stem"]), "explanation": vary(item["explanation"])}
    return {**item, **texts, "options": options, "code": str(number)}


def aiken(items):
    def block(item):
        options = [
            f"{letter}) {option.text}"
            for letter, option in zip("ABCDEF", item.options, strict=False)
        ]
        key = "ABCDEF"[[option.correct for option in item.options].index(True)]
        return "\n".join([" ".join(item.stem.split()), *options, f"ANSWER: {key}"])

    return "\n\n".join(map(block, items)).encode()


def qti_1(items):
    def material(html):
        return f'<material><mattext texttype="text/html">{escape(html)}</mattext></material>'

    def entry(item):
        stem, options, explanation = html_texts(item)
        labels = "".join(
            f'<response_label ident="{at}">{material(html)}</response_label>'
            for at, html in enumerate(options)
        )
        key = [option.correct for option in item.options].index(True)
        return (
            f'<item title="Question"><presentation>{material(stem)}<response_lid ident="r">'
            f"<render_choice>{labels}</render_choice></response_lid></presentation><resprocessing>"
            f"<respcondition><conditionvar><varequal>{key}</varequal></conditionvar>"
            "<setvar>100</setvar></respcondition></resprocessing>"
            f'<itemfeedback ident="general_fb">{material(explanation)}</itemfeedback></item>\n'
        )

    return f"<questestinterop>{''.join(map(entry, items))}</questestinterop>".encode()


def exported(format):
    return lambda items: write_items(items, format, title="Benchmark").data


WRITERS = {
    "json": exported("json"),
    "gift": exported("gift"),
    "aiken": aiken,
    "moodle-xml": exported("moodle-xml"),
    "qti-1.2": qti_1,
    "qti-2.1": exported("qti"),
}


def timed(work, *arguments):
    to_mathml.cache_clear()
    return usage.cpu_timed(work, *arguments)


def peak_megabytes(data):
    to_mathml.cache_clear()
    tracemalloc.start()
    read_items(data, "questions")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


def reading():
    formats = [name for name in WRITERS if name in sys.argv] or WRITERS
    for count in COUNTS:
        items, baseline = timed(parse_items, variants(STARTER_CHOICES, count))
        print(f"{count} questions, baseline {baseline:.2f} s")
        for name in formats:
            data = WRITERS[name](items)
            read, seconds = timed(read_items, data, "questions")
            assert len(read.items) == count, read.errors[:3]
            memory = f", peak {peak_megabytes(data):.0f} MB" if "--memory" in sys.argv else ""
            print(f"  {name:11} {seconds:5.2f} s, {seconds / baseline:.1f} x baseline{memory}")


def render_everything(items):
    convert = LatexToMathML().convert_with_local_state
    markdown = MarkdownIt().use(
        dollarmath_plugin, renderer=lambda latex, _: convert(latex, displaystyle=False)
    )
    for item in items:
        for text in (item["stem"], item["explanation"], *(o["text"] for o in item["options"])):
            markdown.render(text)


def checks():
    """Beside markdown-it with its maths plugin and the same LaTeX converter, on every text."""
    items = variants(STARTER_ITEMS, max(COUNTS))
    _, ours = usage.cpu_timed(parse_items, items)
    _, baseline = usage.cpu_timed(render_everything, items)
    print(f"checked in {ours:.2f} s; baseline {baseline:.2f} s; ratio {baseline / ours:.1f}")


if __name__ == "__main__":
    if "--checks" in sys.argv:
        checks()
    else:
        reading()
