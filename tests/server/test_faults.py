"""Real processes under load, and things that go wrong around them."""

import os
import resource
import signal
import socket
import subprocess
import sys

import pytest

from hakari.config import Settings
from tests.support import races
from tests.support.api import Caller, add_user
from tests.support.cluster import own_cluster
from tests.support.databases import connected, installed
from tests.support.faults import back_up_under_load, share_one_database, survive_kills
from tests.support.processes import all_ended, child_named, eventually
from tests.support.server import serving
from tests.support.witnesses import assert_stored_once, witnessed

pytestmark = pytest.mark.server


@pytest.fixture
def token(database):
    return add_user(database, "teacher")


def test_no_acknowledged_answer_is_lost_to_kill_9(settings, token):
    _, pauses = survive_kills(settings, token, kills=5, examinees=4)
    assert [len(seconds) for seconds in pauses.values()] == [4, 1]


def test_a_backup_under_load_has_every_earlier_answer(settings, empty_settings, token):
    sizes = {"answers_first": 100, "examinees": 2}
    _, due, *_ = back_up_under_load(settings, token, empty_settings, **sizes)
    assert due >= 100


def test_answers_and_grades_follow_the_corrections_that_they_race(settings, token):
    assert races.answer_while_correcting(settings, token, rounds=2, examinees=2).grades >= 4


def test_two_servers_and_two_workers_share_one_postgresql():
    with installed(postgres=True) as (settings, token):
        *_, jobs = share_one_database(settings, token, attempts=40, runs=2)
    assert len(jobs) >= 2


def test_the_service_comes_back_after_postgresql_does(tmp_path):
    with own_cluster() as cluster:
        settings = Settings(data_dir=tmp_path, database_url=cluster.url)
        with serving(settings) as server:
            with connected(settings) as database:
                teacher = Caller(server.client, add_user(database, "teacher"))
            bank, web = teacher.bank(), server.web_pid
            with witnessed([server.port], teacher.test(bank), examinees=4) as seen:
                for mode in ("fast", "immediate"):
                    seen.await_answers(20)
                    cluster.stop(mode)
                    statuses = [server.client.get(p).status_code for p in ("/livez", "/readyz")]
                    cluster.start()
                    assert statuses == [200, 503]
                seen.await_answers(20)
            run = teacher.await_run(teacher.post(f"/banks/{bank}/calibrations", {})["id"])
            assert (run["status"], server.web_pid) == ("succeeded", web)
        assert set(seen.faults) == {"503"}
        assert_stored_once(seen, settings)


def test_answers_are_refused_while_nothing_can_be_written_and_taken_afterwards():
    def allow_files_up_to(size):
        resource.prlimit(server.web_pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    with installed() as (settings, token):
        with serving(settings, "--no-worker", stderr=subprocess.DEVNULL) as server:
            teacher = Caller(server.client, token)
            with witnessed([server.port], teacher.test(), examinees=4) as seen:
                seen.await_answers(20)
                allow_files_up_to(0)
                eventually(lambda: seen.faults["503"] >= 8)
                refused = teacher.send("POST", "/banks", json={"name": "More"})
                allow_files_up_to(resource.RLIM_INFINITY)
                seen.await_answers(20)
        assert refused.status_code == 503
        assert set(seen.faults) == {"503"}
        assert_stored_once(seen, settings)


@pytest.mark.parametrize("stop", ["SIGTERM", "Ctrl-C"])
def test_stopping_finishes_the_request_in_hand_and_leaves_nothing_behind(stop):
    with installed() as (settings, token):
        log = settings.data_dir / "log"
        with (
            log.open("w") as stderr,
            serving(settings, "--workers", "2", stderr=stderr, start_new_session=True) as server,
            socket.create_connection(("127.0.0.1", server.port), timeout=60) as slow,
        ):
            pid = server.process.pid
            children = [child_named(pid, name) for name in ("worker", "web-1", "web-2")]
            body = b'{"name": "Late"}'
            slow.sendall(
                f"POST /api/v1/banks HTTP/1.1\r\nhost: here\r\nauthorization: Bearer {token}\r\n"
                f"content-type: application/json\r\ncontent-length: {len(body)}\r\n"
                "expect: 100-continue\r\n\r\n".encode()
            )
            assert b" 100 " in slow.recv(1000)
            if stop == "Ctrl-C":
                os.killpg(pid, signal.SIGINT)  # as a terminal does
            else:
                os.kill(pid, signal.SIGTERM)
            eventually(lambda: not is_listening(server.port))
            slow.sendall(body)
            assert b" 201 " in slow.recv(1000)
            assert server.process.wait(60) == 0
        assert all_ended(*children)
        assert "Traceback" not in log.read_text()
        assert "ERROR" not in log.read_text()


STOPPED_IN_A_HOOK = """
import _thread, os, signal, time
from hakari.cli import main
def hook():
    _thread.interrupt_main(signal.SIGTERM)
    time.sleep(0.01)
os.register_at_fork(after_in_parent=hook)
main()
"""


def test_a_stop_signal_counts_even_where_python_drops_exceptions(settings):
    with serving(settings, command=[sys.executable, "-c", STOPPED_IN_A_HOOK]) as server:
        assert server.process.wait(20) == 0


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
