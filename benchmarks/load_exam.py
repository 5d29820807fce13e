"""An exam hall: python -m benchmarks.load_exam

2,000 examinees start within ten seconds, and answer five questions, one every 2 to 4 seconds.
"""

import argparse
import time
from functools import partial

from benchmarks import load_client, load_site, usage
from tests.support.classes import make_class


def halls(site, size):
    yield "REST, open test", [partial(load_client.over_rest, test_id=site.new_test())] * size
    class_id, people = make_class(site.teacher, *(f"Student {n}" for n in range(size)))
    pages = partial(load_client.through_pages, test_id=site.new_test(class_id=class_id))
    yield "pages, access codes", [partial(pages, access_code=one["access_code"]) for one in people]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--examinees", type=int, default=2000)
    parser.add_argument("--within", type=float, default=10, help="seconds, for the starts")
    parser.add_argument("--workers", help="web processes, if not the default")
    load_site.add_database_option(parser)
    options = parser.parse_args()

    print("| case | finished | errors | requests | median, ms | p99, ms | web-1: CPU, memory |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    workers = ("--workers", options.workers) if options.workers else ()
    with load_site.running(*workers, postgres=options.postgres) as site:
        pid = site.server.web_pid
        for name, examinees in halls(site, options.examinees):
            cpu, began = usage.cpu_seconds(pid), time.monotonic()
            tally = load_client.run(
                load_client.at_a_pace(site.port, examinees, within=options.within)
            )
            busy = (usage.cpu_seconds(pid) - cpu) / (time.monotonic() - began)
            print(
                f"| {name} | {tally.attempts:,} | {dict(tally.errors) or 0} | {len(tally.took):,} "
                f"| {tally.percentile_ms(50):.1f} | {tally.percentile_ms(99):.1f} "
                f"| {busy:.0%}, {usage.resident_megabytes(pid):.0f} MB |"
            )


if __name__ == "__main__":
    main()
