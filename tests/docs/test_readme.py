import json
import re
import subprocess
from pathlib import Path

from tests.support.server import environment

ROOT = Path(__file__).parents[2]


def test_the_curl_walk_through_uploads_and_recalibrates(server, settings):
    (script,) = re.findall(r"```bash\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script.replace("http://127.0.0.1:8000", server.url)],
        cwd=ROOT,
        env=environment(settings),
        input="a long pass phrase\n" * 2,
        start_new_session=True,  # or the password would be asked for on the developer's terminal
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    _, created, url, _, _, items = done.stdout.splitlines()
    assert created == "6"
    assert "Algebra check" in server.client.get(url).text
    b = [item["b"] for item in json.loads(items)["data"]]
    assert b == sorted(b)  # the order of the difficulties behind the simulated answers
    assert len(set(b)) == 6
