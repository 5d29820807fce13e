"""An item of each kind that gives several marks, and an answer to any question."""

import random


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
