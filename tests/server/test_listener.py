import os
import socket

from hakari.server.processes import copies_of


def test_a_web_process_that_starts_does_not_make_the_others_wait_in_accept():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        os.set_blocking(listener.fileno(), False)  # as another web process's loop has done
        copies = copies_of(listener)
        assert not os.get_blocking(listener.fileno())
        for one in copies:
            one.close()
