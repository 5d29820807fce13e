import pytest

from hakari.questions.item import Content

# A key, some answers that are right, and some that are wrong.
CASES = [
    (
        "photosynthesis",
        ["Photosynthesis.", "photosynthesis\u202c", " PHOTOSYNTHESIS "],
        ["photo synthesis", "photosynthesi"],
    ),
    ("東京", ["東京。"], ["京都"]),
    ("徳川家康", ["徳川\u3000家康", "徳川 家康"], []),
    ("2x+2", ["2x + 2"], ["2x-2"]),
    ("(2, 3)", ["(2,3)", "（２，３）"], ["(3, 2)", "(23)"]),
    ("1914–1918", ["1914-1918", "1914 - 1918"], ["19141918"]),
    ("2⁵", ["2^5"], ["25"]),
    ("x^2", ["x²"], ["x2"]),
    ("H₂O", ["H2O"], []),
    ("don't", ["don´t", "don’t"], []),
    ("résumé", [], ["resume"]),
    ("3.5", [], ["35"]),
    (
        "Paris",
        ["Paris!", "paris ?", "“Paris”.", "Paris,", "\u202aParis\u202c"],
        ["Paris, Rome", "Pa.ris", "not Paris"],
    ),
    ("U.S.A.", ["u.s.a", "USA"], ["USB"]),
    ("St Paul", ["St. Paul."], ["S. Paul"]),
    ("os.path", [], ["ospath"]),
    ("5", ["5."], ["5!", "-5", ".5"]),
    ("n!", ["n !"], ["n"]),
    ("?", ["？"], [".", "!"]),
    (".", ["。"], ["..", ","]),
    ("Who is it?", ["who is it ?"], ["Who is it.", "Who is it"]),
    ("0.3...", ["0.3…"], ["0.3"]),
    ("10⁻³", ["10^-3", "10^(-3)", "10 ^ {−3}"], ["10-3", "10^3"]),
    ("xⁿ⁺¹", ["x^(n+1)", "x^{n + 1}"], ["x^n+1", "xn+1"]),
    ("x²+1", ["x^2 + 1", "x^2+ 1"], ["x2+1", "x^(2+1)"]),
    ("x²-1", ["x^2 - 1"], ["x2-1", "x 2-1"]),
    ("SO₄²⁻", ["SO42-", "SO4 2-", "SO4^2-", "SO_4^(2-)"], ["SO4", "SO42+"]),
    ("¹⁴C", ["14C", "^14C"], ["C"]),
    ("5 cm³", ["5cm3", "5 cm^3", "5㎤"], ["5 cm2"]),
    ("1ˢᵗ", ["1st"], ["1"]),
    ("101₂", ["101_2"], ["1012"]),
    ("user_1", [], ["user1"]),
    ("1½", ["1 1/2"], ["11/2"]),
    ("x ≤ 2×3", ["x<=2*3"], ["x<2*3"]),
    ("-3", ["ー３", "– 3"], ["3"]),
    ("1914-18", ["1914〜18"], ["1914 18"]),
    ("コーヒー", ["ｺｰﾋｰ"], ["コヒ", "こーひー"]),
    ("マルコ・ポーロ", ["マルコ ポーロ", "マルコポーロ"], ["マルコ"]),
    ("a lot", ["a\xa0lot"], ["alot"]),
    ("its", [], ["it's"]),
    ("re-sign", ["re‑sign"], ["resign"]),
    ("राम जी", [], ["रामजी"]),
    ("İzmir", ["izmir"], []),
    ("90°", ["90º"], ["90"]),
    ("$3x^2$", ["3x^2", "3x²"], ["3x2"]),
    ("$\\frac{1}{2}$", ["1/2"], ["12"]),
    ("$5", ["$ 5"], ["5"]),
    ("cell", ["cell;", "cell...", "cell…"], ["cell; wall"]),
    ("源氏物語", ["『源氏物語』"], []),
    ("hola", ["¡Hola!"], []),
    ("コンピューター", ["コンピュ－タ－", "コンピュ―タ―"], ["コンピュタ"]),
    ("ア-ウ-1", ["ア - ウ - 1", "アーウ－１"], ["ウ-ア-1"]),
    ("ガス", ["カ゛ス"], ["カス"]),
    ("x_1", ["x₁"], ["x¹"]),
    ("2³×5", ["2^3 x 5", "2**3*5"], ["23x5", "2*3*5"]),
    ("2x3", [], ["2×3"]),
    ("x ≠ ±3", ["x != +/-3"], ["x = ±3", "x ≠ 3"]),
    ("x ⩽ 3", ["x≤3"], ["x<3"]),
    ("f″(x)", ["f''(x)"], ["f'(x)"]),
    ("3:4", ["3∶4", "٣:٤"], ["4:3"]),
    ("القاهرة", ["القـاهرة"], []),
]


def accepted(key, typed, kind="text", **rules):
    content = Content.model_validate({"kind": kind, "stem": "?", "answers": [key], **rules})
    answers = {text: content.read_reply({"text": [text]}, {}, "") for text in typed}
    return [text for text in typed if content.mark({}, answers[text])]


@pytest.mark.parametrize(("key", "right", "wrong"), CASES)
def test_typed_text_is_marked_as_a_fair_teacher_would(key, right, wrong):
    assert accepted(key, [key, *right, *wrong]) == [key, *right]


def test_a_number_may_come_with_invisible_marks_or_a_full_stop():
    right = ["4.25\u202c", "\u200b4.25", "\u20664.25\u2069", "4.25.", "17/4。"]
    assert accepted("4.25", [*right, "425"], "number") == right


def test_where_capitals_matter_the_full_stop_of_a_key_does_too():
    assert accepted("It ran.", ["It ran.", "It ran", "it ran."], case_sensitive=True) == ["It ran."]
    assert accepted("Co", ["Co.", "CO", '"Co"'], case_sensitive=True) == ["Co."]


@pytest.mark.parametrize(
    ("key", "right", "wrong"),
    [
        ("* cat", ["the cat.", "1 cat", "one, cat"], ["bobcat"]),
        ("x = *", ["x=5", "x = -1"], ["y=5"]),
        ("2×3*", ["2*3=6"], ["2+3"]),
    ],
)
def test_wildcards_follow_the_same_rules(key, right, wrong):
    assert accepted(key, right + wrong, wildcards=True) == right
