"""An item of each kind that gives several marks, and an answer to any question."""

import random
import re


def options(*texts, right=()):
    return [{"text": text, "correct": text in right} for text in texts]


GAPS = {
    "code": "cube",
    "kind": "gaps",
    "stem": "A cube has [[1]] faces, each a [[2]]. With dots it is a [[3]].",
    "gaps": [
        {"kind": "number", "answers": ["6"]},
        {"kind": "choice", "options": options("square", "circle", right=["square"])},
        {"kind": "text", "answers": ["die", "dice"]},
    ],
}
MATCH = {
    "code": "cities",
    "kind": "match",
    "stem": "Where are these cities?",
    "pairs": [
        {"left": "Lima", "right": "Peru"},
        {"left": "Oslo", "right": "Norway"},
        {"left": "Cusco", "right": "Peru"},
    ],
    "decoys": ["Chile"],
}
ORDER = {
    "code": "moth",
    "kind": "order",
    "stem": "Put the stages in order.",
    "sequence": ["larva", "pupa", "moth"],
}
PARTIAL = {
    "code": "primes",
    "kind": "multi",
    "stem": "Which are prime?",
    "partial_credit": True,
    "options": options(*"23456", right="235"),
}


def any_answer(question):
    """One that is taken over REST, whether right or wrong."""
    ids = [option["id"] for option in question.get("options", ())]
    match question["kind"]:
        case "gaps":
            return {"gaps": [any_answer(gap) for gap in question["gaps"]]}
        case "match":
            return {"matches": {one["id"]: random.choice(ids) for one in question["prompts"]}}
        case "order":
            return {"order": ids}
        case "expression":
            return {"text": f"(x + {random.randint(1, 99)})(x - {random.randint(1, 99)})"}
    return {"choice": [random.choice(ids)]} if ids else {"text": "1"}


_CHOICE = {"kind": "choice", "stem": "Pick.", "options": options("right", "w1", right=["right"])}
_EVERY_KIND = [
    _CHOICE,
    PARTIAL,
    {"kind": "number", "stem": "Type 6.", "answers": ["6"]},
    {"kind": "number", "stem": "Type [[n]].", "variables": {"n": "2..99"}, "answers": ["[[n]]"]},
    {"kind": "text", "stem": "Type die.", "answers": ["die"]},
    {"kind": "expression", "stem": "Type 2x.", "answers": ["x + x"]},
    GAPS,
    MATCH,
    ORDER,
]


def every_kind(count=27):
    """Items that `known_answer` can get right. As in a choice_item, the stem gives the code."""
    items = []
    for n in range(count):
        model = _EVERY_KIND[n % len(_EVERY_KIND)]
        stem = f"Item k{n}\n\n{model['stem']}"
        items.append(model | {"code": f"k{n}", "stem": stem, "a": 1.0, "b": (n * 7 % 5 - 2) / 4})
    return items


def known_answer(question, right):
    """To a choice_item or one of every_kind: an answer with full marks, or one without."""
    ids = {option["html"]: option["id"] for option in question.get("options", ())}
    match question["kind"]:
        case "choice":
            return {"choice": [ids["right" if right else "w1"]]}
        case "multi":
            return {"choice": [ids[text] for text in ("235" if right else "23")]}
        case "gaps":
            square = next(o["id"] for o in question["gaps"][1]["options"] if o["html"] == "square")
            return {
                "gaps": [{"text": "6" if right else "8"}, {"choice": [square]}, {"text": "die"}]
            }
        case "match":
            key = {pair["left"]: pair["right"] if right else "Peru" for pair in MATCH["pairs"]}
            return {"matches": {one["id"]: ids[key[one["html"]]] for one in question["prompts"]}}
        case "order":
            return {"order": [ids[text] for text in ORDER["sequence"][:: 1 if right else -1]]}
    return {"text": re.search(r"Type (\w+)", question["stem_html"])[1] if right else "1"}
