"""One module for each kind of question. Importing it here adds the kind, in the editor's order."""

# isort: off
from hakari.questions.kinds.choice import Choice, Option, Options
from hakari.questions.kinds.multi import Multi
from hakari.questions.kinds.typed import Typed
from hakari.questions.kinds.number import Number
from hakari.questions.kinds.expression import Expression
from hakari.questions.kinds.text import Text
from hakari.questions.kinds.gaps import Gaps
from hakari.questions.kinds.match import Match, MatchPair
from hakari.questions.kinds.order import Order

__all__ = [
    "Choice",
    "Expression",
    "Gaps",
    "Match",
    "MatchPair",
    "Multi",
    "Number",
    "Option",
    "Options",
    "Order",
    "Text",
    "Typed",
]
