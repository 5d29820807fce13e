"""The hakari command. Each command imports what it needs as it runs, so that --help is quick."""

import atexit
import gc
import sys

import typer

from hakari.cli import calibrate, equate, installation, items, simulate
from hakari.errors import HakariError

cli = typer.Typer(
    name="hakari",
    help="Adaptive online testing, and IRT calibration of response files.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
cli.command()(installation.serve)
cli.command()(installation.worker)
cli.command()(installation.demo)
cli.command()(installation.backup)
cli.command()(installation.restore)
cli.command()(installation.move)
cli.add_typer(installation.user_commands, name="user")
cli.add_typer(installation.token_commands, name="token")
cli.command()(calibrate.calibrate)
cli.command()(calibrate.evaluate)
cli.command()(equate.equate)
cli.add_typer(items.commands, name="items")

simulations = typer.Typer(help="Try the methods on simulated answers.", no_args_is_help=True)
simulations.command()(simulate.recovery)
simulations.command()(simulate.attempts)
cli.add_typer(simulations, name="simulate")


def main() -> None:
    # Garbage collection during imports and at exit would take a sixth of a short command's time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        cli()
    except HakariError as error:
        print(f"Error: {error.message}", file=sys.stderr)
        for problem in error.problems:
            if problem.why != error.message:
                print(f"  {problem.where}: {problem.why}", file=sys.stderr)
        sys.exit(1)
