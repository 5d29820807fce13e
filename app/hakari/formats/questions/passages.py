"""Which texts with no question are passages, and which questions are about each.

Moodle and Canvas's classic quizzes do not say. A text must hold more than instructions, and a
question must point to it, share its words, or follow an announcement such as "Read the text".
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from hakari.formats.questions.drafts import Draft
from hakari.formats.questions.markup import Text, bare_words

_FEWEST_LETTERS = 30
_MOST_RIVALS = 20  # each question is compared with each
_SENTENCE_END = re.compile(r"(?<=[.!?:])\s|[。！？\n]")
_INSTRUCTS = re.compile(
    r"\b(?:questions?|quiz\w*|answer\w*|tests?|exam(?:s|en|ination)?|attempts?|marks?|points"
    r"|choose|select|click|submit\w*|calculators?|luck|instructions?|please|you|your|section"
    r"|preguntas?|respuestas?|cuestionario|quest(?:ão|ões)|respostas?|fragen?|antwort\w*|aufgaben?"
    r"|sie|répon\w+|vous|domand[ae]|rispost[ae])\b|設問|問題|問い|解答|回答|答え|選び|テスト|試験",
    re.I,
)
_TEXT = (
    "passage|text[eo]?|testo|article|story|poem|excerpt|extract|paragraph|dialogue|conversation"
    "|recording|audio|scenario|case study|figure|diagram|graph|chart|table|picture|image|map|data"
)
_ANNOUNCES = re.compile(
    rf"\b(?:read|listen|study|look at|use|refer|based on|consider)\b[^.]{{0,60}}?"
    rf"\b(?:{_TEXT}|following|below|information)|questions? \d+ ?(?:[-–]|to|and|through) ?\d"
    r"|\bnext \w+ questions|\b(?:le[ea]|leia|lesen|lies|lisez|leggi|escuch\w+|écoute\w*|hören)\b"
    r"|読んで|読み|聞いて|聞き",
    re.I,
)
_POINTS_TO = re.compile(
    rf"\b(?:the|this|el|del|al|no|do|im|dem|le|du|il|nel) (?:{_TEXT}|author|writer|speaker)\b"
    r"(?! below)|(?<!of the )\babove\b|本文|筆者|下線部|傍線部",
    re.I,
)
_TITLE = re.compile(r"\b(?:passage|reading|listening|lectura|lesetext)\b|本文|読解", re.I)
_SOUND = re.compile(r"<audio|\.(?:mp3|og[ag])\b", re.I)
_FIGURE = re.compile(r"<(?:img|table)|!\[", re.I)
_WORD = re.compile(r"[^\W\d\u3000-\u9fff]{4,}|(?<=\w )[A-Z][a-z]{2,}|[\u30a0-\u9fff]{2,}")
_COMMON_WORDS = """
    about after because before being below between correct could every first following other
    should their there these those using where which while would also been does each from have
    into many more most much only some than that them then they this true were what when will with
"""
_COMMON = frozenset(_COMMON_WORDS.split())


def _sentences(texts: Sequence[Text]) -> list[str]:
    return [one for text in texts for one in _SENTENCE_END.split(bare_words(text))]


def _matter(texts: Sequence[Text]) -> str:
    """What is left without instructions."""
    kept = [
        one for one in _sentences(texts) if not (_INSTRUCTS.search(one) or _ANNOUNCES.search(one))
    ]
    return " ".join(kept)


def _has(pattern: re.Pattern[str], texts: Sequence[Text]) -> bool:
    return any(pattern.search(text.text) for text in texts)


def _vocabulary(text: str) -> set[str]:
    """Only the start of each word, so that "queens" is "queen"."""
    found = {word.lower() for word in _WORD.findall(text)} - _COMMON
    return {word.removesuffix("s")[:6] for word in found}


def is_instruction(texts: Sequence[Text], fewest_letters: int = 1) -> bool:
    is_short = len(_matter(texts).strip().encode()) < fewest_letters
    return is_short and not (_has(_SOUND, texts) or _has(_FIGURE, texts))


@dataclass(eq=False)
class _Candidate:
    description: Draft
    vocabulary: set[str]
    is_announced: bool
    following: list[Draft]


def attach(entries: Sequence[Draft]) -> dict[int, Draft]:
    """For the entries of one topic, by id: each question's description, and each that is used."""
    descriptions = [one for one in entries if one.kind == "description"]
    if not descriptions:
        return {}
    stated = {id(text) for one in entries for text in one.passage}
    found = {id(one): one for one in descriptions if stated.intersection(map(id, one.stem))}
    candidates = _candidates([one for one in entries if id(one) not in found and not one.passage])
    questions = [one for one in entries if one.kind != "description" and not one.passage]
    asked = {id(one): _asked(one) for one in questions if candidates}

    def evidence(question: Draft, candidate: _Candidate) -> int:
        vocabulary, points = asked[id(question)]
        return len(vocabulary & candidate.vocabulary) + 2 * points

    chosen: dict[int, _Candidate] = {}
    for candidate in candidates:
        run = candidate.following
        about = [at for at, one in enumerate(run, 1) if evidence(one, candidate) >= 2]
        if not candidate.is_announced:  # as far as most of the questions are about it
            run = run[: max((at for n, at in enumerate(about, 1) if 2 * n >= at), default=0)]
        chosen |= dict.fromkeys(map(id, run), candidate)
    # Moodle exports a category by type and name, so a question may stand far from its text.
    for question in questions if 0 < len(candidates) <= _MOST_RIVALS else ():
        scores = {one: evidence(question, one) for one in candidates}
        best = max(scores, key=scores.__getitem__)
        own = chosen.get(id(question))
        if own:
            is_better = scores[best] >= scores[own] + 2
        else:
            is_sole = list(scores.values()).count(scores[best]) == 1
            is_better = is_sole and asked[id(question)][1] and scores[best] >= 3
        if is_better:
            chosen[id(question)] = best
    for question_id, one in chosen.items():
        found[question_id] = found[id(one.description)] = one.description
    return found


def _candidates(entries: Sequence[Draft]) -> list[_Candidate]:
    """The texts that are more than instructions, each with the questions up to the next text."""
    candidates: list[_Candidate] = []
    run: list[Draft] = []
    for entry in entries:
        if entry.kind != "description":
            run.append(entry)
        elif not is_instruction(entry.stem, _FEWEST_LETTERS):
            announces = any(map(_ANNOUNCES.search, _sentences(entry.stem)))
            announces |= bool(_TITLE.search(entry.title))
            vocabulary, run = _vocabulary(_matter(entry.stem)), []
            candidates.append(
                _Candidate(entry, vocabulary, announces or _has(_SOUND, entry.stem), run)
            )
        elif run:
            run = []
    return candidates


def _asked(question: Draft) -> tuple[set[str], bool]:
    """Its words, and whether it points to something that it does not show."""
    stem = " ".join(map(bare_words, question.stem))
    texts = [answer.text for part in (question, *question.gaps) for answer in part.answers]
    texts += [text for pair in question.pairs for text in pair]
    shows = len(stem) > 400 or _has(_FIGURE, question.stem) or _has(_SOUND, question.stem)
    points = not shows and bool(_POINTS_TO.search(stem))
    return _vocabulary(" ".join([stem, *map(bare_words, texts)])), points
