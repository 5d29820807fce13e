"""A web process's memory over 100,000 whole attempts: python -m benchmarks.load_memory"""

import argparse
from functools import partial

from benchmarks import load_client, load_site, usage

STAGES = 10


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--attempts", type=int, default=100_000)
    parser.add_argument("--length", type=int, default=5, help="questions in an attempt")
    load_site.add_database_option(parser)
    options = parser.parse_args()

    print("| attempts | errors | attempts/s | resident, MB |")
    print("| --- | --- | --- | --- |")
    with load_site.running("--workers", "1", postgres=options.postgres) as site:
        test_id = site.new_test(length=options.length)
        stage, finished = options.attempts // STAGES, 0
        # One attempt in ten is anonymous and goes through the pages.
        mix = (
            (partial(load_client.over_rest, test_id=test_id, token=site.teacher.token), 0.9),
            (partial(load_client.through_pages, test_id=test_id), 0.1),
        )
        for _ in range(STAGES):
            errors = seconds = 0
            for examinee, share in mix:
                load = load_client.flat_out(site.port, examinee, attempts=round(share * stage))
                tally, took = load_client.run(load)
                finished += tally.attempts
                errors, seconds = errors + tally.errors.total(), seconds + took
            memory = usage.resident_megabytes(site.server.web_pid)
            print(f"| {finished:,} | {errors} | {stage / seconds:.0f} | {memory:.1f} |", flush=True)


if __name__ == "__main__":
    main()
