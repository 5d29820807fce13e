"""A PostgreSQL server of a test's own, which it may stop and start."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from hakari.db.database import parse_url
from tests.support.needs import missing
from tests.support.processes import eventually


class Cluster:
    def __init__(self, folder, programs):
        self.folder, self.programs = folder, programs
        self.url = f"postgresql://postgres@/postgres?host={folder}"

    def run(self, program, *arguments, check=True):
        owner = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        command = [self.programs / program, "-D", "data", *arguments]
        subprocess.run(command, cwd=self.folder, user=owner, stdout=subprocess.DEVNULL, check=check)

    def start(self):
        self.run("pg_ctl", "start", "--log", "log", "-o", f"-c listen_addresses= -k {self.folder}")

    def revive(self):
        """It stops by itself when it cannot write its log of changes."""
        if not (Path(self.folder) / "data/postmaster.pid").exists():
            self.start()

    def stop(self, mode):
        """The mode "immediate" is a crash."""
        self.run("pg_ctl", "stop", "--mode", mode, check=False)


@contextmanager
def pgbouncer(url, mode):
    """The address of the same database through a pooler, on a private socket."""
    if not (program := shutil.which("pgbouncer", path=f"{os.defpath}:/usr/sbin")):
        missing("Debian's pgbouncer package")
    real = parse_url(url)
    place = {"host": real.host, "port": real.port, "user": real.username, "password": real.password}
    target = " ".join(
        f"{name}={value}" for name, value in (place | {**real.query}).items() if value
    )
    owner = "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if owner:
            shutil.chown(folder, owner)
        (ini := Path(folder) / "ini").write_text(
            f"[databases]\npooled = {target} dbname={real.database}\n"
            f"[pgbouncer]\nunix_socket_dir = {folder}\nauth_type = any\npool_mode = {mode}\n"
        )
        with subprocess.Popen([program, "--quiet", ini], user=owner) as process:
            try:
                eventually((Path(folder) / ".s.PGSQL.6432").exists)
                yield f"postgresql://anyone@/pooled?host={folder}&port=6432"
            finally:
                process.terminate()


@contextmanager
def own_cluster():
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not found:
        missing("Debian's postgresql package")
    with tempfile.TemporaryDirectory() as folder:
        if os.geteuid() == 0:
            shutil.chown(folder, "postgres")
        cluster = Cluster(folder, found[-1].parent)
        cluster.run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "-N")
        cluster.start()
        try:
            yield cluster
        finally:
            cluster.stop("immediate")
