"""A PostgreSQL server of a test's own, which it may stop and start."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support.needs import missing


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

    def stop(self, mode):
        """The mode "immediate" is a crash."""
        self.run("pg_ctl", "stop", "--mode", mode, check=False)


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
