import os
import re

import pytest
from fastapi.testclient import TestClient

from hakari.config import Settings
from hakari.server import processes
from hakari.web.main import create_app
from tests.support.databases import connected


@pytest.fixture
def real(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {**os.environ, "HAKARI_DATA_DIR": str(tmp_path / "real")})
    return tmp_path / "real"


def test_the_demo_fills_and_serves_its_own_folder_alone(hakari, real, monkeypatch):
    os.environ["HAKARI_DATABASE_URL"] = f"sqlite:///{real}.sqlite3"
    served = []
    monkeypatch.setattr(processes, "serve", lambda *_, **__: served.append(Settings()))
    runs = [hakari("demo", "--no-serve"), hakari("demo")]
    old, new = (re.search(r"password (\S+)", run.out)[1] for run in runs)
    [settings] = served
    assert [path.name for path in real.parent.iterdir()] == ["real-demo"]
    assert (settings.data_dir.name, settings.database_url) == ("real-demo", None)

    with connected(settings) as database, TestClient(create_app(settings, database)) as client:
        assert not client.post("/sign-in", data={"name": "demo", "password": old}).is_success
        assert client.post("/sign-in", data={"name": "demo", "password": new}).is_success
        client.headers["Authorization"] = "Bearer " + hakari("token", "create", "demo").out.strip()

        def listed(path):
            return client.get(f"/api/v1{path}").json()["data"]

        exit_, entry = (test for test in listed("/tests") if "simulated" in test["title"])
        assert listed(f"/tests/{entry['id']}/results")[0]["examinee"] == "Student 01"
        bank = f"/banks/{entry['bank_id']}"
        assert [run["status"] for run in listed(bank + "/calibrations")] == ["succeeded"] * 3
        assert "wrong_key" in [
            flag["kind"] for item in listed(bank + "/items") for flag in item["flags"]
        ]
        assert "Incomplete" in client.get(f"/tests/{exit_['id']}/results").text
        book = listed(f"/classes/{entry['class_id']}/gradebook")
        assert [row["name"][-2:] for row in book if "absent" in row["attention"]] == ["39", "40"]
        assert book[32]["states"][:3] == ["before_joining", "before_joining", "finished"]


def test_the_demo_refuses_the_real_folder_and_any_with_other_data(hakari, real, tmp_path):
    (tmp_path / "notes.txt").write_text("Mine")
    for folder in (real, tmp_path, tmp_path / "notes.txt"):
        run = hakari("demo", folder, "--no-serve")
        assert run.status == 1 and str(folder) in run.err
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]
