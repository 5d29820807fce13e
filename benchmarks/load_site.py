"""A throwaway installation behind a real `hakari serve`, for the load benchmarks."""

import tempfile
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.starter_items import STARTER_ITEMS
from hakari.config import Settings
from hakari.services.installation import open_database
from tests.support.api import Caller, add_user
from tests.support.databases import postgres_database
from tests.support.server import Server, serving


def add_database_option(parser):
    parser.add_argument(
        "--postgres",
        action="store_true",
        help="use a new database on the server that HAKARI_TEST_POSTGRES_URL names",
    )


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
        """An open test of five questions on the starter bank's items."""
        return self.teacher.test(self.bank_id, **settings)


@contextmanager
def installed(*, postgres=False):
    """Gives the settings of a new installation, and the token of its teacher."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="hakari-load-")))
        url = stack.enter_context(postgres_database()) if postgres else None
        settings = Settings(data_dir=folder, database_url=url, public_url=None)
        database = open_database(settings)
        token = add_user(database, "load")
        database.engine.dispose()
        yield settings, token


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
