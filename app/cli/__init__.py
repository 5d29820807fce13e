"""The hakari command. Each command imports what it needs as it runs, so that --help is quick."""

import sys

import typer

from app.cli import calibrate, equate, evaluate, recovery
from app.errors import HakariError

cli = typer.Typer(
    name="hakari",
    help="Adaptive online testing, and IRT calibration of response files.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
simulate = typer.Typer(help="Try the methods on simulated answers.", no_args_is_help=True)

cli.command()(calibrate.calibrate)
cli.command()(evaluate.evaluate)
cli.command()(equate.equate)
cli.add_typer(simulate, name="simulate")
simulate.command()(recovery.recovery)


def main() -> None:
    try:
        cli()
    except HakariError as error:
        print(f"Error: {error.message}", file=sys.stderr)
        for problem in error.problems:
            if problem.why != error.message:
                print(f"  {problem.where}: {problem.why}", file=sys.stderr)
        sys.exit(1)
