"""hakari: adaptive online testing with a question bank that calibrates itself.

As a library it fits and uses IRT models: see docs/python.md. Each name is imported on first use,
since the server and every command pass through here.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hakari.library.calibration import Calibration, calibrate

__all__ = ["Calibration", "calibrate"]

_MODULES = {"Calibration": "library.calibration", "calibrate": "library.calibration"}

if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module 'hakari' has no attribute {name!r}")
        return getattr(import_module(f"hakari.{_MODULES[name]}"), name)

    def __dir__():
        return __all__
