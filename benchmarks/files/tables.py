"""How fast tables are read, beside the libraries that only split them into cells.

Each case runs in a fresh process, at full size and at a tenth of it. Times are CPU seconds, and
both they and the peak memory include the process that opens a workbook.

    python -m benchmarks.files.tables [csv|xlsx]
"""

import csv
import io
import os
import resource
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from python_calamine import CalamineWorkbook

from benchmarks import usage
from hakari.formats.questions.files import read_items
from hakari.formats.responses.reading import read_responses
from hakari.formats.tables.writing import write_csv, write_xlsx


def long_responses(count, rng):
    items = (np.arange(count) * 7 + np.arange(count) // 5) % 96
    rows = zip(items.tolist(), rng.integers(0, 2, count).tolist(), strict=True)
    return ["person", "item", "correct"], (
        [f"p{n // 5}", f"q{item}", mark] for n, (item, mark) in enumerate(rows)
    )


def wide_responses(count, rng):
    rows = rng.integers(0, 2, (count // 50, 50)).tolist()
    return ["id", *(f"q{n}" for n in range(50))], ([f"p{n}", *row] for n, row in enumerate(rows))


def questions(count, rng):
    header = ["question", *(f"option {letter}" for letter in "ABCD"), "answer", "explanation"]
    return header, (
        [f"Solve ${a}x = {a * n}$.", *(f"$x = {n + k}$" for k in (1, 0, 2, 3)), "B", "Divide."]
        for n, a in enumerate(rng.integers(2, 99, count).tolist())
    )


CASES = {
    long_responses: (1_000_000, "responses, long"),
    wide_responses: (1_000_000, "responses, wide"),
    questions: (10_000, "questions with maths,"),
}


def write(make, count, path):
    table = make(count, np.random.default_rng(0))
    path.write_bytes(write_csv(*table) if path.suffix == ".csv" else write_xlsx({"table": table}))


def cpu_seconds():
    return sum(os.times()[:4])


def peak_megabytes():
    return usage.peak_megabytes() + usage.peak_megabytes(resource.RUSAGE_CHILDREN)


def measure(make, count, path):
    data = path.read_bytes()
    start, memory = cpu_seconds(), peak_megabytes()
    if make is questions:
        assert len(read_items(data, path.name).items) == count
    else:
        assert len(read_responses(data, path.name).responses.marks) == count
    ours, memory = cpu_seconds() - start, peak_megabytes() - memory

    start = cpu_seconds()
    if path.suffix == ".csv":
        list(csv.reader(io.StringIO(data.decode())))
    else:
        CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).to_python()
    return ours, cpu_seconds() - start, memory


def in_fresh_process(function, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def run(make, count, path):
    in_fresh_process(write, make, count, path)
    return in_fresh_process(measure, make, count, path)


def main(formats):
    print("| File | CPU seconds | At a tenth of the size | Cells only | Peak memory added, MB |")
    print("| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        for format in formats:
            path = Path(folder) / f"table.{format}"
            for make, (full, what) in CASES.items():
                tenth, *_ = run(make, full // 10, path)
                ours, bare, memory = run(make, full, path)
                case = f"{full:,} {what} {format.upper()}"
                print(f"| {case} | {ours:.2f} | {tenth:.2f} | {bare:.2f} | {memory:.0f} |")


if __name__ == "__main__":
    main(sys.argv[1:] or ["csv", "xlsx"])
