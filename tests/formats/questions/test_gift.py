import pytest

from tests.support.quizzes import (
    accepted,
    notes,
    only,
    options,
    png_address,
    read,
    stem,
    why_refused,
    why_skipped,
)


def gift(text):
    return read(text, "gift")


@pytest.mark.parametrize(
    ("answers", "kind", "expected"),
    [
        ("=a ~b", "choice", ["*a", "b"]),
        ("~a=b~c", "choice", ["a", "*b", "c"]),
        ("~ a = b ~ c", "choice", ["a", "*b", "c"]),
        ("~a = b ~c", "choice", ["a", "*b", "c"]),
        ("=a =b ~c", "choice", ["*a", "*b", "c"]),
        ("=%50%a =b ~c", "choice", ["a", "*b", "c"]),
        ("~%100%a =b ~c", "choice", ["*a", "*b", "c"]),
        ("~%33.33333%a ~%33,3%b ~%-100%c ~%0%d", "multi", ["*a", "*b", "c", "d"]),
        ("~50% =25% ~10%", "choice", ["50%", "*25%", "10%"]),
        ("=$5 ~$10 ~$15", "choice", ["*$5", "$10", "$15"]),
        ("~5$ =10$ ~15$", "choice", ["5$", "*10$", "15$"]),
        ("~$a =$b ~$c", "choice", ["$a", "*$b", "$c"]),
        ("~$ =$$ ~$$$", "choice", ["$", "*$$", "$$$"]),
        ("~x=1 =x=2 ~x=3", "choice", ["x=1", "*x=2", "x=3"]),
        ("~x = 1 =x = 2", "choice", ["x = 1", "*x = 2"]),
        ("\n~3 # no, 2 + 2 = 4\n=4\n", "choice", ["3", "*4"]),
        ("\n~a ~b\n=c ~d\n", "choice", ["a", "b", "*c", "d"]),
        ("\n  ~a\n  ~=b\n  ~c\n", "choice", ["a", "*b", "c"]),
        ("~a ~=b ~c", "choice", ["a", "*b", "c"]),
        ("\n~a\n~= b\n", "choice", ["a", "*b"]),
        ("\n~a\n\n=b\n\n", "choice", ["a", "*b"]),
        (r"~$x = 1$ =\(x = \frac{1}{2}\)", "choice", ["x=1", "*x=1/2"]),
        (r"=a\=b\~c\#d\{e\}\:\\ ~f", "choice", ["*a=b~c#d{e}:\\", "f"]),
        ("=it&#39;s ~its", "choice", ["*it's", "its"]),
        ("=<p> ~<br> ~List<T>", "choice", ["*<p>", "<br>", "List<T>"]),
        ("=a->b ~c", "choice", ["*a->b", "c"]),
        ("T", "choice", ["*True", "False"]),
        (" false #no #yes", "choice", ["True", "*False"]),
    ],
)
def test_options_and_their_key(answers, kind, expected):
    item = only(gift(f"Which? {{{answers}}}"))
    assert (item.kind, options(item)) == (kind, expected)


@pytest.mark.parametrize(
    ("answers", "right", "wrong"),
    [
        ("#3:2", ["1", "5"], ["0.9", "5.1"]),
        ("#0.1..0.3", ["0.1", "0.3"], ["0.31"]),
        ("#-5..-1", ["-5", "-1"], ["1"]),
        ("#3,14", ["3.14"], ["314"]),
        ("#=0:0 =%50%0:9 ~#no", ["0"], ["1"]),
        ("#=%50%10:5 =10:1", ["9", "11"], ["12"]),
        ("#=2:0 =-2:0.5 =%0%*:0", ["2", "-2.5"], ["2.5", "0"]),
        ("=Lyon =%50%Nice =%0%*", ["lyon"], ["Nice", "Metz"]),
        ("=colo*r", ["color", "colour"], ["collar"]),
        (r"=2\*3", ["2*3"], ["23"]),
        ("=y = 2x", ["y = 2x"], ["y", "2x"]),
        ("=four=4", ["four", "4"], ["four=4"]),
        ("=Lyon#as a=b", ["Lyon"], ["b"]),
        ("#4#as x=5 and y = 6", ["4"], ["5", "6"]),
        ("Lyon", ["Lyon"], ["Nice"]),
        ("=y=2x =2x=y", ["y=2x", "2x=y"], ["y", "2x"]),
    ],
)
def test_typed_answers(answers, right, wrong):
    assert accepted(only(gift(f"What? {{{answers}}}")), *right, *wrong) == right


@pytest.mark.parametrize(
    ("source", "latex"),
    [
        (r"$\dfrac{a}{b} \neq \nu$", r"$\dfrac{a}{b} \neq \nu$"),
        (r"\(x \neq \nu\)", r"\(x \neq \nu\)"),
        (r"\(\frac\{a\}\{b\} \= 1\)", r"\(\frac{a}{b} = 1\)"),
        (r"\(\frac\{a\}\{b\} = 1\)", r"\(\frac{a}{b} = 1\)"),
        (r"\\(\\frac\{a\}\{b\} \\neq 1\\)", r"\(\frac{a}{b} \neq 1\)"),
        (r"$A = \{1, 2\}$", r"$A = \{1, 2\}$"),
        (r"$$\begin{cases}a\\b\end{cases}$$", r"$$\begin{cases}a\\b\end{cases}$$"),
    ],
)
def test_latex_survives_whether_or_not_it_is_escaped(source, latex):
    assert only(gift(f"Is {source} so? {{T}}")).stem == f"Is {latex} so?"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("::t:: Rome is {=in ~near} Italy.", "Rome is _____ Italy."),
        ("Where is Rome? {=Italy}.", "Where is Rome?"),
        ("{=Rome} is in Italy.", "_____ is in Italy."),
        ("What does f() { return 1; } give? {#1}", "What does f() { return 1; } give?"),
        ("One\n// a comment\ntwo {T}", "One two"),
        ("[markdown]A <u>**b**</u> `<i>` {T}", "A b <i>"),
        ("[plain]A <b>b</b> {T}", "A <b>b</b>"),
    ],
)
def test_stems(source, expected):
    assert stem(only(gift(source))) == expected


def test_categories_codes_and_feedback():
    result = gift(
        "$CATEGORY: $course$/top/Sums/Km//h\n// [id:s-1] [tag:x]\n"
        "::a::One? {=1#Yes ~2#Too many ####Count}\n::b::Two? {F#It is not#Well seen}"
    )
    first, second = result.items
    assert (first.code, first.topic, second.topic) == ("s-1", "Sums/Km/h", "Sums/Km/h")
    assert first.explanation == "Count\n\n1: Yes\n\n2: Too many"
    assert second.explanation == "True: It is not\n\nFalse: Well seen"


def test_dropped_partial_credit_is_noted_with_its_line():
    result = gift("\n\nWhich? {=a ~%50%b ~c}")
    assert result.notes[0].where == 'line 3 ("Which?")'
    assert "count as wrong: b." in notes(result)


def test_an_embedded_image_is_kept():
    tag = f'<img src="{png_address()}">'.replace("=", r"\=")
    assert png_address() in only(gift(f"What is {tag}? {{=red}}")).stem


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("Discuss. {}", "essay"),
        ("Discuss. {####A hint}", "essay"),
        ("Just words.", "no question"),
        ("MatchPair {=a -> 1}", "2 to 50 pairs"),
        ("A {=a ~b} and {=c ~d}", "several gaps"),
        ("A {1:MC:=a~b}", "several gaps"),
        ("Say {=*}", "Any answer"),
        ("Not 5 {#=%0%5:0.1 =5:2}", "exception"),
        ("Not cat {=%0%cat =c*}", "exception"),
        (r'<img src\="@@PLUGINFILE@@/map.png"> {T}', '"map.png" is not in the file'),
        (r'<img src\="http://127.0.0.1:9/map.png"> {T}', "nothing is fetched"),
        ("<audio></audio> {T}", "sound"),
    ],
)
def test_what_cannot_be_marked_or_shown_is_skipped(source, cause):
    assert cause in why_skipped(gift(source))


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("Which? {=a ~b", "do not pair up"),
        ("Which? {~a ~b}", "No answer gets full credit"),
        ("Which? {~x = 1 ~x = 2}", "No answer gets full credit"),
        ("Which? {\n~2 + 2 = 5\n~1\n}", "No answer gets full credit"),
        ("Which? {=%50%a ~b}", "No answer gets full credit"),
        ("Which? {= ~b ~c}", "right is blank"),
        ("Which? {\n=a\n~b =c\n~d\n}", "middle of a line"),
        ("How many? {#ten}", "not a number"),
        ("How many? {#1,000}", "two numbers"),
        ("{x} or {y}", "which braces"),
    ],
)
def test_a_broken_question_is_an_error(source, cause):
    assert cause in why_refused(gift(source))


def test_empty_paragraphs_do_not_make_an_option_stand_out():
    item = only(gift("[html]Which? {=<p></p><p>a</p><br><p><br></p> ~<p>b</p>#<p>No</p>}"))
    assert [option.text for option in item.options] == ["<p>a</p>", "<p>b</p>"]
    assert item.explanation == "<p>b: No</p>"


def test_a_formula_that_cannot_be_drawn_costs_only_its_question():
    result = gift(
        "::w::\\(\\ce{H2O}\\)? {=water ~salt}\n\n::r::[html]<p>Name</p> $$\\chemfig{*6}$$ {T}"
    )
    assert (len(result.items), result.errors) == (1, [])
    [skipped] = result.skipped
    assert skipped.where.startswith('line 3 ("r / Name') and "chemfig" in skipped.why
