"""The library and the analysis commands work where there is no server, as on Windows."""

import subprocess
import sys
from pathlib import Path

ANSWERS = Path(__file__).parents[2] / "docs/examples/simulated-responses.csv"
WEB_AND_DATABASE = (
    "fastapi starlette uvicorn werkzeug sqlalchemy alembic psycopg sqlite3 "
    "hakari.web hakari.server hakari.services hakari.db hakari.models hakari.config"
)
POSIX_ONLY = "fcntl resource pwd grp termios tty pty syslog"
# With None in sys.modules an import fails, as it does where the module does not exist.
SCRIPT = f"""
import sys
sys.modules.update(dict.fromkeys("{WEB_AND_DATABASE} {POSIX_ONLY} pandas polars".split()))
import hakari
assert "numpy" not in sys.modules

answers = sys.argv[1]
fit = hakari.calibrate(answers)
assert len(hakari.score(answers, fit)["theta"]) == len(fit.persons["theta"])
assert hakari.AdaptiveTest(fit).start().item
assert all(getattr(hakari, name) for name in hakari.__all__)

from hakari.cli import cli
for line in (
    "calibrate FILE --json --out items.xlsx --report report.html",
    "equate items.xlsx FILE --report equating.html",
    "evaluate FILE --splits 1 --methods em-posterior",
    "simulate recovery --runs 1",
    "simulate attempts --answers 1000",
):
    words = [answers if one == "FILE" else one for one in line.split()]
    assert not cli(words, standalone_mode=False)

del sys.modules["werkzeug"]  # questions use its MultiDict
for line in ("simulate attempts q.txt --answers 1000 --length 2", "items check q.txt"):
    assert not cli(line.split(), standalone_mode=False)
"""


def test_no_web_database_or_posix_only_module_is_needed(tmp_path):
    questions = (f"What is {n} + 1?\nA. {n + 1}\nB. {n}\nANSWER: A\n\n" for n in range(4))
    (tmp_path / "q.txt").write_text("".join(questions))
    line = [sys.executable, "-c", SCRIPT, ANSWERS]
    done = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "equating.html").exists()
