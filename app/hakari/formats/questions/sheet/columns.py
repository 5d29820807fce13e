"""Where a question table has each part of a question, once every column has its role."""

from collections.abc import Mapping

from hakari.formats.parameter_rows import PARAMETERS, names_a_model
from hakari.formats.questions.sheet.headings import FIELDS, bare, series_member
from hakari.messages import Message

# A page offers these, and any other that a heading names.
USUAL_ROLES = {
    "question": Message("Question"),
    "option": Message("Option"),
    "answer": Message("Right answer"),
    "wrong": Message("Wrong option"),
    "either": Message("Right answers, any one of which will do"),
    "tick": Message("Whether an option is right"),
    "options": Message("All options in one cell"),
    "wrongs": Message("All wrong options in one cell"),
    "code": Message("Code"),
    "kind": Message("Kind"),
    "topic": Message("Topic"),
    "passage": Message("Text before the question"),
    "explanation": Message("Explanation"),
    "difficulty": Message("Easy, medium or hard"),
    "tolerance": Message("Tolerance"),
    "a": Message("Discrimination a"),
    "b": Message("Difficulty b"),
    "c": Message("Guessing c"),
}
ROLES = {name: USUAL_ROLES.get(name, name) for name in (*USUAL_ROLES, *FIELDS, *PARAMETERS)}
ROLES |= {"value": "value", "score": "score"}  # of each of Concerto's responses
# Several columns can have one of these.
_SERIAL_ROLES = {"option", "answer", "wrong", "either", "tick", "value", "score"}


class QuestionColumns:
    def __init__(self, headings: list[str], roles: Mapping[int, str]) -> None:
        self.headings, self.roles = headings, roles
        self.fields = {role: column for column, role in roles.items()}
        self.parameters = {name: at for name, at in self.fields.items() if name in PARAMETERS}
        self.is_ours = {"kind", "text_format"} <= self.fields.keys()
        self.only_wrong = bool(self.of("wrong", "wrongs"))  # the key is the right option's text
        self.packed = self.fields.get("options", self.fields.get("wrongs"))
        self.options = [*self.of("wrong")] or self._by_label("option")
        self.values, self.scores = self._by_label("value"), self._by_label("score")
        self.ticks = self._ticks()
        self.keys = self.of("tick") or self.of("answer", "either") or self.of("score")

    def of(self, *roles: str) -> list[int]:
        return sorted(column for column, role in self.roles.items() if role in roles)

    def _by_label(self, role: str) -> list[int | None]:
        """In the order of headings such as "option B". One that is missing keeps its place."""
        columns = self.of(role)
        members = {at: member for at in columns if (member := series_member(self.headings[at]))}
        places = {one.place: at for at, one in members.items() if one.place is not None}
        if len(places) < max(len(columns), 2) or len({one.name for one in members.values()}) > 1:
            return [*columns]
        member = members[columns[0]]
        first = int(member.numbered and 0 not in places)
        if first not in places and member.holds != role:  # V3, V4, V5 count the table's columns
            return [*columns]
        return [places.get(place) for place in range(first, max(places) + 1)]

    def _ticks(self) -> list[int | None]:
        """Each option's: by the letters or numbers that end their headings, or else in turn."""
        ticks, options = self.of("tick"), self.of("option")
        labelled = {bare(self.headings[column]): column for column in ticks}
        if len(labelled) == len(ticks) and len({heading[:-1] for heading in labelled}) == 1:
            ticks = [labelled[heading] for heading in sorted(labelled)]
            options = [column for column in self.options if column is not None]
        paired: dict[int | None, int] = dict(zip(options, ticks, strict=False))
        return [paired.get(option) for option in self.options if ticks]

    def fault(self) -> Message | None:
        """Why no question can be read from these columns."""
        for role in self.fields.keys() - _SERIAL_ROLES:
            if len(self.of(role)) > 1:
                return Message('Only one column can be "{role}".', role=ROLES[role])
        if self.is_parameters:
            return None
        if "question" not in self.fields:
            return Message("No column holds the questions.")
        if not self.keys:
            return Message("No column holds the keys.")
        if self.only_wrong and self.of("option", "options", "tick"):
            return Message("The columns of options must hold all of them, or only wrong ones.")
        if self.of("tick") and len(self.of("tick")) != len(self.of("option")):
            return Message("Each option needs one column that says whether it is right.")
        return None

    @property
    def is_parameters(self) -> bool:
        return names_a_model(self.parameters) and not self.of("question", "options", *_SERIAL_ROLES)
