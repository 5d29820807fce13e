"""hakari: adaptive online testing with a question bank that calibrates itself.

As a library it fits and uses IRT models: see docs/python.md. Each name is imported on first use,
since the server and every command pass through here.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hakari.library.adaptive import AdaptiveTest, Attempt, Forecast, forecast
    from hakari.library.calibration import Calibration, calibrate
    from hakari.library.equating import Equating, equate
    from hakari.library.errors import FitWarning, InputError, InputWarning
    from hakari.library.evaluation import Evaluation, evaluate
    from hakari.library.scoring import score
    from hakari.reports.columns import Table

__all__ = [
    "AdaptiveTest",
    "Attempt",
    "Calibration",
    "Equating",
    "Evaluation",
    "FitWarning",
    "Forecast",
    "InputError",
    "InputWarning",
    "Table",
    "calibrate",
    "equate",
    "evaluate",
    "forecast",
    "score",
]

_NAMES = {
    "library.adaptive": ["AdaptiveTest", "Attempt", "Forecast", "forecast"],
    "library.calibration": ["Calibration", "calibrate"],
    "library.equating": ["Equating", "equate"],
    "library.errors": ["FitWarning", "InputError", "InputWarning"],
    "library.evaluation": ["Evaluation", "evaluate"],
    "library.scoring": ["score"],
    "reports.columns": ["Table"],
}

if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name):
        for module, names in _NAMES.items():
            if name in names:
                return getattr(import_module(f"hakari.{module}"), name)
        raise AttributeError(f"module 'hakari' has no attribute {name!r}")

    def __dir__():
        return [*globals(), *__all__]
