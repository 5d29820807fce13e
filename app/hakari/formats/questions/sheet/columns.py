"""The columns of a question table: their usual headings, their roles, and which go together."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from hakari.formats.parameters import PARAMETERS, names_a_model
from hakari.formats.tables.answers import letter_positions
from hakari.formats.tables.cells import fold, plain, words
from hakari.messages import Message

FIELDS = {
    "question": (
        words(
            "stem, question text, question stem, question wording, item text, question body,"
            "prompt, 問題文, 設問文, 题干"
        ),
        words(
            "question, questions, problem, statement, pergunta, perguntas, questão, enunciado,"
            "pregunta, preguntas, Frage, domanda, vraag, soru, soal, 問題, 設問, 質問, 問い, 问题,"
            "题目, 題目, 문제, вопрос"
        ),
        words("q, text, item, 問"),
    ),
    "code": (
        words("code, item code, question code, コード, 問題コード"),
        words("item id, question id, qid, id, 問題ID, item"),
    ),
    "passage": (words("passage, context, stimulus, 本文"),),
    "passage_code": (words("passage code, passage id, 本文コード"),),
    "passage_format": (words("passage format"),),
    "answer": (
        words(
            "key, answer key, correct answer, correct answers, correct option, correct options,"
            "correct choice, right answer, right option, correct ans, correct response, correct"
            "letter, answer letter, answer index, correct index, correct answer index, correct"
            "option index, answer number, correct answer number, correct option number, resposta"
            "correta, alternativa correta, gabarito, respuesta correcta, bonne réponse, réponse"
            "correcte, richtige Antwort, risposta corretta, 正解, 正答, 正解番号, 正答番号, "
            "正解記号, 解答番号, 正しい答え, 正确答案, 정답"
        ),
        words("correct, correta, correcta, richtig"),
        words(
            "answer, answers, ans, resposta, respuesta, réponse, Antwort, risposta, antwoord,"
            "cevap, jawaban, 答え, 答, 解答, 回答, 答案, ответ"
        ),
        words("answer text, solution, Lösung, target, response options"),
    ),
    "options": (
        words("options, choices, answer choices, answer options, alternatives, 選択肢, 选项"),
    ),
    "kind": (
        words("kind, question type, qtype, item type, type, 種類, 形式, 問題形式, 出題形式, 题型"),
    ),
    "topic": (
        words("topic, トピック, 単元"),
        words(
            "category, カテゴリ, カテゴリー, 分野, 分類, ジャンル, tema, categoria, Thema, trait"
        ),
        words("subject, unit, chapter, section, domain, skill, tag, tags, 科目, 教科"),
    ),
    "explanation": (
        words(
            "explanation, answer explanation, overall explanation, rationale, explicação,"
            "explicación, explication, Erklärung, 解説, 解説文, 解析"
        ),
        words("feedback, general feedback, solution, 説明, フィードバック"),
    ),
    "difficulty": (words("difficulty, difficulty level, level, 難易度, 難度, レベル"),),
    "tolerance": (words("tolerance, margin, 許容誤差, 誤差"),),
    "media": (
        words("image, image url, image link, picture, figure, audio, video, media, 画像, 図, 音声"),
    ),
    "text_format": (words("text format"),),
    "shuffle": (words("shuffle, シャッフル"),),
    "case_sensitive": (words("case sensitive"),),
    "wildcards": (words("wildcards"),),
    "partial_credit": (words("partial credit, 部分点"),),
    "form": (words("form, 答えの形"),),
    "variables": (words("variables, 変数"),),
    "conditions": (words("conditions, 条件"),),
    "never_with": (words("never with"),),
    "steps": (words("steps"),),
    "provisional": (words("provisional"),),
    "se_a": (words("se a"),),
    "se_b": (words("se b"),),
}

# "options" stands for a choice or a multi, as the number of keys has it.
_KINDS = {
    "choice": words(
        "choice, single, single choice, single answer, single select, single response, sc, scq,"
        "radio, 単一選択, 択一, 単選, 单选题"
    ),
    "multi": words(
        "multi, multiple answer, multiple answers, multiple response, multiple select, multi"
        "select, checkbox, checkboxes, ma, mr, ms, msq, 複数選択, 多选题"
    ),
    "options": words(
        "options, mc, mcq, multiple, multichoice, multiple choice, dropdown,"
        "選択, 選択式, 多肢選択, 四択, 4択, 三択, 3択"
    ),
    "truth": words("tf, true false, true or false, boolean, yes no, 正誤, まるばつ, 判断题"),
    "number": words("number, numeric, numerical, num, integer, 数値, 数値入力"),
    "text": words("text, short text, テキスト"),
    "typed": words(
        "short, short answer, sa, open, fib, fill in the blank, fill in the blanks, fill in,"
        "短答, 記述, 記述式, 入力, 穴埋め"
    ),
    "expression": words("expression, 数式"),
    "gaps": words("gaps, gap, gap fill, cloze, blanks, multiple blanks, 空欄補充, 空所補充"),
    "match": words("match, matching, mat, pairs, 組み合わせ, 組合せ"),
    "order": words("order, ordering, ord, sequence, 並べ替え, 並び替え"),
    "other": words(
        "essay, ess, long answer, paragraph, open ended, written response, description, hotspot,"
        "file upload, poll, survey, likert, drag and drop, 作文, 論述, 自由記述"
    ),
}
_KIND_ENDING = re.compile(r"[ _-]*(questions?|問題)$")
_YES = ("true", "t", "yes", "y", "1", "1.0", "correct", "はい", "○", "〇", "✓")
_NO = ("false", "f", "no", "n", "0", "0.0", "incorrect", "いいえ", "×")
TICKS = dict.fromkeys(_YES, True) | dict.fromkeys(_NO, False)
DIFFICULTIES = {
    "easy": words("easy, very easy, low, basic, beginner, 易, 易しい, やさしい, 簡単, 低, 初級"),
    "medium": words(
        "medium, moderate, normal, average, intermediate, 中, 普通, ふつう, 標準, 中級"
    ),
    "hard": words("hard, very hard, difficult, high, advanced, 難, 難しい, むずかしい, 高, 上級"),
}

_SERIES = {
    "option": words(
        "option, options, opt, op, choice, choices, answer, ans, answer option, answer choice,"
        "alternative, response, response label, opção, opción, alternativa, resposta, respuesta,"
        "réponse, choix, Antwort, opzione, risposta, 選択肢, 選択, 解答, 回答, 答え, 选项, 보기"
    ),
    "wrong": words(
        "distractor, distractors, wrong, wrong answer, wrong option, incorrect, incorrect answer,"
        "incorrect option, 誤答, 不正解, 誤答選択肢, ダミー, 間違い"
    ),
    "answer": words("correct answer, right answer, accepted answer, key, 正解, 正答"),
    "value": words("response value"),
    "score": words("response score"),
    "aside": words(
        "p, par, b, d, tag, hint, image, feedback, explanation, topic, category, note, comment,"
        "keyword, correct, score, column, unnamed, response trait, ヒント, 解説, タグ, 画像"
    ),
}
_REMARKS = re.compile(r"^\d+\. (?=\w{4})|[(\[](?![a-z0-9][)\]]).*|[ _]text$| - .*")
_NUMBERED = re.compile(r"(.*?)([0-9]{1,2})")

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
    "passage": Message("Passage"),
    "variables": Message("Variables"),
    "explanation": Message("Explanation"),
    "difficulty": Message("Easy, medium or hard"),
    "tolerance": Message("Tolerance"),
    "a": Message("Discrimination a"),
    "b": Message("Difficulty b"),
    "c": Message("Guessing c"),
}
ROLES = {name: USUAL_ROLES.get(name, name) for name in (*USUAL_ROLES, *FIELDS, *PARAMETERS)}
ROLES |= {"value": "value", "score": "score"}  # of each of Concerto's responses
ROLES["step"] = Message("Step between marks")
ROLES["surplus"] = Message("Cells past the header (refused)")
# Several columns can have one of these.
_SERIAL_ROLES = {"option", "answer", "wrong", "either", "tick", "value", "score"}


class Member(NamedTuple):
    """A heading such as "Option B": what its series holds, the series' name and its place."""

    holds: str  # "" for a bare label, and "unknown" for a word that we don't know
    name: str
    place: int | None
    numbered: bool = False


def bare(heading: str) -> str:
    """The heading folded, without a number before it or a remark such as "(optional)"."""
    return fold(heading if is_field(fold(heading)) else _REMARKS.sub("", plain(heading)))


def is_field(folded: str) -> bool:
    return any(folded in names for ranks in FIELDS.values() for names in ranks)


def meaning(text: str, meanings: dict[str, frozenset[str]]) -> str | None:
    folded = fold(text)
    return next((name for name, listed in meanings.items() if folded in listed), None)


@lru_cache(maxsize=256)
def kind_of(text: str) -> str | None:
    """The kind that a cell such as "Multiple choice question (one answer)" names."""
    name = _KIND_ENDING.sub("", plain(text[:100]).partition("(")[0].rstrip())
    return "truth" if name in ("○×", "〇×") else meaning(name, _KINDS)


def series_member(heading: str) -> Member | None:
    folded = bare(heading)
    if not folded or is_field(folded):
        return None
    if (holds := meaning(folded, _SERIES)) in ("option", "wrong"):
        return Member(holds or "", folded, None)
    if numbered := _NUMBERED.fullmatch(folded):
        name, place = numbered[1], int(numbered[2])
    elif letter := letter_positions(folded[-1]):
        name, place = folded[:-1], letter[0]
    else:
        return None
    holds = (meaning(name, _SERIES) or "unknown") if name else ""
    return Member(holds, name, place, bool(numbered))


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
        for role in self.fields.keys() - _SERIAL_ROLES - {"surplus", "step"}:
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
