import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest
from hatchling.builders.wheel import WheelBuilder

from tests.support.api import Caller, add_user
from tests.support.databases import connected
from tests.support.server import serving
from tests.support.tables import as_xlsx


@pytest.mark.server
def test_the_wheel_works_beside_a_users_own_app_py(empty_settings, tmp_path, monkeypatch):
    [wheel] = WheelBuilder(str(Path(__file__).parents[2])).build(
        directory=str(tmp_path), versions=["standard"]
    )
    installed, folder = tmp_path / "site-packages", tmp_path / "work"
    with ZipFile(wheel) as archive:
        archive.extractall(installed)
    assert [path.name for path in installed.iterdir() if path.suffix != ".dist-info"] == ["hakari"]
    folder.mkdir()
    (folder / "app.py").write_text("raise SystemExit('the wrong app')")
    monkeypatch.chdir(folder)
    monkeypatch.setenv("PYTHONPATH", str(installed))

    found = subprocess.check_output([sys.executable, "-c", "import hakari; print(hakari.__file__)"])
    assert Path(found.decode().strip()).is_relative_to(installed)
    with serving(empty_settings, "--no-worker") as server, connected(empty_settings) as database:
        assert "Start the demo test" in server.client.get("/").text
        teacher = Caller(server.client, add_user(database, "teacher"))
        pupils = teacher.post("/classes", {"name": "Year 9"})["id"]
        roster = {"file": ("class.xlsx", as_xlsx([["name"], ["Student 01"]]))}
        teacher.send("POST", f"/classes/{pupils}/imports/roster", files=roster).raise_for_status()
        [added] = teacher.get(f"/classes/{pupils}/examinees")["data"]
    assert added["name"] == "Student 01"
