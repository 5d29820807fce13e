import os

import pytest


def missing(what):
    """Skip visibly on a bare machine. CI must have everything, so there it is a failure."""
    if os.environ.get("CI"):
        pytest.fail(f"needs {what}")
    pytest.skip(f"needs {what}")
