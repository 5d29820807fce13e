"""Regenerate the tables and figures of docs/method.md: python -m benchmarks.paper [PART ...].

It needs HAKARI_REFERENCE_DIR. Every part is seeded, and is written as soon as it is done.
"""

import argparse
import re
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.paper import figures, tables
from hakari.charts.svg import LEFT_MARGIN, ROW, stylesheet

DOCS = Path(__file__).parents[2] / "docs"
TABLES = [
    tables.fills,
    tables.tables_1_2,
    tables.tables_3_4,
    tables.equating,
    tables.table_5,
    tables.table_6,
    tables.table_7,
    tables.table_8,
    figures.convergence,
]
FIGURES = [figures.figure_7, figures.figure_10, figures.figures_11_12]


def write_table(name, table):
    page = DOCS / "method.md"
    place = re.compile(rf"(?<=<!-- {name} -->\n).*?(?=<!-- end -->)", re.DOTALL)
    text, found = place.subn(lambda _: f"{table}\n", page.read_text(encoding="utf-8"), 1)
    if not found:
        raise SystemExit(f"{page} has no place marked <!-- {name} -->")
    page.write_text(text, encoding="utf-8")


def standalone(chart, width=420):
    """A chart as an .svg file, which has no page to take the stylesheet from."""
    height = int(chart.split('height="', 1)[1].split('"', 1)[0]) + ROW
    placed = f'<svg x="{LEFT_MARGIN + 10}" y="10" width="{width - LEFT_MARGIN - 34}"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="system-ui, sans-serif">'
        f'<style>{stylesheet()}</style><rect width="100%" height="100%" fill="#fff"/>'
        f"{placed}{str(chart).removeprefix('<svg')}</svg>\n"
    )


def write_figures(charts):
    for name, chart in charts.items():
        (DOCS / "figures" / f"{name}.svg").write_text(standalone(chart), "utf-8")


def main():
    parts = {part.__name__: part for part in [*FIGURES, *TABLES]}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of: {', '.join(parts)}")
    for name in parser.parse_args().parts or parts:
        if name not in parts:
            parser.error(f"there is no part {name}")
        print(name, flush=True)
        if parts[name] in FIGURES:
            write_figures(parts[name]())
        else:
            write_table(name, parts[name]())


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
