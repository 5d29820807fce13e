"""Gaps, matching, ordering and partial credit: what they accept, and how they mark."""

from itertools import combinations, permutations, product

import pytest

from hakari.errors import InvalidError
from hakari.questions.item import Content, FlatItem, Reply, parse_item
from tests.support.kinds import GAPS, MATCH, ORDER, PARTIAL, options


def faults(raw):
    with pytest.raises(InvalidError) as refused:
        parse_item(raw)
    return {problem.where: problem.why for problem in refused.value.problems}


class Asked:
    """A question as it was shown once. Its options read as they were written."""

    def __init__(self, raw):
        self.item = Content.model_validate(parse_item(raw).stored())
        self.shown = self.item.show()
        self.fields = self.item.ask(self.shown, "x", self.item.option_texts)

    def marks(self, **reply):
        return self.item.mark(self.shown, self.item.read_reply(Reply(**reply), self.shown, "x"))


def ids(shown):
    return {one["html"]: one["id"] for one in shown}


@pytest.mark.parametrize("raw", [GAPS, MATCH, ORDER, PARTIAL], ids=lambda raw: raw["kind"])
def test_an_item_that_was_read_can_be_sent_back(raw):
    item = parse_item(raw)
    assert parse_item(FlatItem(**dict(item)).model_dump()).stored() == item.stored()
    assert item.with_texts(item.texts).stored() == item.stored()
    assert item.same_key(item) and item.can_mark(item) and item.mark({}, {}) == 0


def test_each_gap_is_marked_by_its_own_kind_as_far_as_it_is_filled():
    asked = Asked(GAPS)
    shapes = ids(asked.fields["gaps"][1]["options"])
    square, circle = ({"choice": [shapes[name]]} for name in ("square", "circle"))
    assert asked.item.max_marks == 3 and asked.item.guess_chance == pytest.approx(1 / 6)
    assert asked.marks(gaps=[{"text": "12/2"}, square, {"text": " DIE"}]) == 3
    assert asked.marks(gaps=[{"text": "6"}, circle, {"text": ""}]) == 1
    assert asked.marks(gaps=[None, square, {}]) == 1
    for misfit, why in [
        ([{"text": "six"}, square, {}], "Gap 1"),
        ([{}, {"text": "square"}, {}], "Gap 2"),
        ([{}, {}, {}], "at least one"),
        ([{"text": "6"}], "each of the gaps"),
    ]:
        with pytest.raises(InvalidError, match=why):
            asked.marks(gaps=misfit)


@pytest.mark.parametrize(
    ("change", "where"),
    [
        ({"stem": "[[1]] [[2]] [[3]] [[4]]"}, "stem"),
        ({"stem": "[[1]] [[2]] [[3]] [[1]]"}, "stem"),
        ({"stem": "[[1]] [[3]]"}, "gaps[1]"),
        ({"stem": '[[1]] [[2]] <b title="[[3]]">x</b>', "text_format": "html"}, "gaps[2]"),
        ({"gaps": [{"kind": "text"}]}, "gaps[0].answers"),
        ({"gaps": [{"kind": "number", "answers": ["six"]}]}, "gaps[0].answers[0]"),
        ({"gaps": [{"kind": "choice", "options": options("a", "b")}]}, "gaps[0].options"),
        ({"gaps": [{"kind": "gaps"}]}, "gaps[0].kind"),
        ({"gaps": [{"kind": "text", "answers": ["a"], "tolerance": 1}]}, "gaps[0].tolerance"),
        ({"gaps": ["6"]}, "gaps[0]"),
        ({"gaps": GAPS["gaps"] * 17}, "gaps"),
    ],
)
def test_a_faulty_gap_is_named(change, where):
    assert list(faults(GAPS | change)) == [where]


@pytest.mark.parametrize(
    ("stem", "text_format", "shown"),
    [
        ("- a **[[1]]**\n- b", "markdown", "<li>a <strong>@</strong></li>"),
        ("| a |\n| - |\n| [[1]](x) |", "markdown", "<td>@(x)</td>"),
        ("<table><tr><td>[[1]]</td></tr></table>", "html", "<td>@</td>"),
        ("a < [[1]]", "plain", "a &lt; @"),
        (r"$\frac{x^[[1]]}{2}$ is", "markdown", "</math> @ is"),
    ],
)
def test_a_gap_stands_where_it_was_written_or_after_its_formula(stem, text_format, shown):
    item = parse_item(GAPS | {"stem": stem, "text_format": text_format, "gaps": GAPS["gaps"][:1]})
    html = item.render_stem()
    assert shown in html.replace('<span class="gap" data-gap="1">(1)</span>', "@")
    assert ("[1]" in html) == ("<math" in html)


def test_pairs_may_share_a_match_and_be_left_out():
    asked = Asked(MATCH)
    left, right = ids(asked.fields["prompts"]), ids(asked.fields["options"])
    assert sorted(one["html"] for one in asked.fields["options"]) == ["Chile", "Norway", "Peru"]
    key = {left[pair["left"]]: right[pair["right"]] for pair in MATCH["pairs"]}
    assert asked.marks(matches=key) == asked.item.max_marks == 3
    assert asked.marks(matches=dict.fromkeys(key, right["Peru"])) == 2
    assert asked.marks(matches={left["Oslo"]: right["Norway"], left["Lima"]: None}) == 1
    for misfit in ({}, {left["Oslo"]: left["Lima"]}, {right["Peru"]: right["Peru"]}):
        with pytest.raises(InvalidError):
            asked.marks(matches=misfit)


def test_prompts_that_look_the_same_can_swap_but_not_share_a_match():
    pairs = [{"left": "even", "right": "2"}, {"left": "even", "right": "4"}]
    asked = Asked(MATCH | {"pairs": pairs, "decoys": []})
    prompts, right = [one["id"] for one in asked.fields["prompts"]], ids(asked.fields["options"])
    for given in product("24", repeat=2):
        matches = dict(zip(prompts, map(right.get, given), strict=True))
        assert asked.marks(matches=matches) == len(set(given))


@pytest.mark.parametrize("key", ["dbeac", "abcab", "ba"])
def test_an_order_is_marked_as_by_trying_every_subsequence(key):
    asked = Asked(ORDER | {"sequence": list(key)})
    in_order = {part for size in range(6) for part in combinations(key, size)}
    marks = []
    for order in permutations(asked.fields["options"]):
        texts = [one["html"] for one in order]
        longest = max(n for n in range(6) for part in combinations(texts, n) if part in in_order)
        marks.append(asked.marks(order=[one["id"] for one in order]))
        assert marks[-1] == longest - 1
    if len(set(key)) == len(key):
        share = sum(marks) / len(marks) / asked.item.max_marks
        assert asked.item.guess_chance == pytest.approx(share, abs=0.03)


def test_what_is_shown_does_not_follow_the_key_even_unshuffled():
    fixed = {"shuffle": False}

    def seen(raw):
        draws = (Asked(raw | fixed).fields["options"] for _ in range(150))
        return {tuple(one["html"] for one in shown) for shown in draws}

    assert seen(ORDER) == set(permutations(ORDER["sequence"])) - {tuple(ORDER["sequence"])}
    assert len(seen(ORDER | {"sequence": ["a", "b"]})) == 2
    assert len(seen(MATCH)) == 6


def test_partial_credit_is_right_ticks_less_wrong_ones():
    asked = Asked(PARTIAL)
    shown, marks = ids(asked.fields["options"]), []
    for ticks in (one for size in range(1, 6) for one in combinations(shown, size)):
        marks.append(asked.marks(choice=[shown[text] for text in ticks]))
        assert marks[-1] == max(sum(1 if text in "235" else -1 for text in ticks), 0)
    assert asked.item.guess_chance == pytest.approx(sum(marks) / len(marks) / 3)
    whole = parse_item(PARTIAL | {"partial_credit": False})
    assert (asked.item.max_marks, whole.max_marks, whole.same_key(asked.item)) == (3, 1, False)
