"""Reading 1,000 and 10,000 questions in each quiz format: python -m benchmarks.item_formats.

The questions are the starter bank's, with every formula made different so that no cache helps.
The baseline is checking the same questions when they are already in memory, which every import
must do. Times are CPU seconds. Name formats on the command line to run only those, and add
--memory for the peak of what Python allocates.
"""

import sys
import tracemalloc
from html import escape

from benchmarks import usage
from benchmarks.starter_items import STARTER_CHOICES, variants
from hakari.formats.questions.exporting import html_texts
from hakari.formats.questions.files import read_items, write_items
from hakari.questions.item import parse_items
from hakari.questions.markup.formulas import to_mathml

COUNTS = (1_000, 10_000)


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


def main():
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


if __name__ == "__main__":
    main()
