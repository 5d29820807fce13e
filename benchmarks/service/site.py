"""A throwaway installation behind a real `hakari serve`, for the benchmarks of the service."""

from contextlib import contextmanager
from dataclasses import dataclass

from benchmarks.files.questions import STARTER_ITEMS
from hakari.config import Settings
from tests.support.api import Caller
from tests.support.databases import installed
from tests.support.server import Server, serving


def add_command(commands, run):
    """A subcommand with the function's name and docstring. Gives its add_argument."""
    parser = commands.add_parser(run.__name__, help=run.__doc__)
    parser.set_defaults(run=run)
    parser.add_argument(
        "--postgres",
        action="store_true",
        help="use a new database on the server that HAKARI_TEST_POSTGRES_URL names",
    )
    return parser.add_argument


@dataclass(frozen=True)
class Site:
    settings: Settings
    server: Server
    teacher: Caller
    bank_id: str

    @property
    def port(self):
        return self.server.port

    def new_test(self, **settings):
        """An open test of five questions on the starter bank's plain items."""
        return self.teacher.test(self.bank_id, **settings)


def quietly_serving(settings, *options):
    return serving(settings, *options, variables={"HAKARI_LOG_LEVEL": "warning"})


@contextmanager
def running(*options, postgres=False):
    """The options are those of `hakari serve`."""
    with (
        installed(postgres=postgres) as (settings, token),
        quietly_serving(settings, *options) as server,
    ):
        teacher = Caller(server.client, token)
        yield Site(settings, server, teacher, teacher.bank(STARTER_ITEMS))
