import json
import os
import subprocess

import pytest

from tests.support.server import HAKARI


@pytest.fixture
def check(tmp_path):
    def run(name, text, *options, **env):
        (tmp_path / name).write_text(text, encoding="utf-8")
        command = [*HAKARI, "items", "check", name, *options]
        return subprocess.run(
            command, cwd=tmp_path, env=os.environ | env, capture_output=True, text=True
        )

    return run


def test_skipped_entries_alone_are_no_failure(check):
    done = check("a.txt", "Two and two? {~3 =4}\n\nDiscuss. {}", "--json")
    reply = json.loads(done.stdout)
    assert (done.returncode, reply["errors"]) == (0, [])
    assert reply["skipped"][0]["where"] == 'line 3 ("Discuss.")'
    assert reply["items"][0]["options"][1] == {"text": "4", "correct": True}


def test_the_preview_shows_each_key_and_fails_on_an_error(check):
    done = check("a.gift", "Two and two? {~3 =4}\n\nBroken {~a ~b}", PYTHONIOENCODING="ascii")
    assert done.returncode == 1
    assert "Two and two? ? 4" in done.stdout
    assert 'Error: line 3 ("Broken"): No answer gets full credit' in done.stderr


def test_an_unreadable_file_is_an_error_in_the_json_too(check):
    done = check("a.xml", "<quiz><question>", "--json")
    assert done.returncode == 1
    assert "cut short" in json.loads(done.stdout)["errors"][0]["why"]


def test_an_ambiguity_names_the_option_that_settles_it(check):
    table = "question,option 1,option 2,option 3,answer\nWhich?,x,y,z,1\n"
    done = check("a.csv", table, "--json")
    assert json.loads(done.stdout)["errors"][0]["option"] == "key_style"
    assert "--key-style from-1" in done.stderr
    assert "Which? → x" in check("a.csv", table, "--key-style", "from-1").stdout


def test_an_unknown_layout_is_printed_ready_to_edit(check):
    table = "Pergunta,Certa,Errada,Outra\nQuanto?,7,6,8\n"
    guessed = "header=1,turned=no,A=question,B-D=ignore"
    assert f'(--layout): "{guessed}"' in check("a.csv", table).stderr
    assert json.loads(check("a.csv", table, "--json").stdout)["layout"] == guessed
    shown = check("a.csv", table, "--layout", "B=answer,C-D=wrong").stdout
    assert "Quanto? → 7" in shown and "A=question,B=answer,C-D=wrong" in shown
