import re

import pytest

from hakari.errors import TooLargeError
from hakari.formats.questions import markup
from tests.support.quizzes import (
    accepted,
    notes,
    only,
    options,
    png,
    png_address,
    read,
    stem,
    why_refused,
    why_skipped,
    zipped,
)

RESPONSE = '<variable identifier="R"/>'
CORRECT = '<correct identifier="R"/>'
BOX = '<p>It is <textEntryInteraction responseIdentifier="R"/>.</p>'


def choices(attributes=""):
    inner = "".join(f'<simpleChoice identifier="{x}">{x.lower()}</simpleChoice>' for x in "CAB")
    return (
        f'<choiceInteraction responseIdentifier="R" {attributes}>'
        f"<prompt>Which?</prompt>{inner}</choiceInteraction>"
    )


def item(body, key, *, of="single identifier", after="", attributes=""):
    cardinality, base_type = of.split()
    return (
        f'<assessmentItem identifier="i" {attributes}><responseDeclaration identifier="R" '
        f'cardinality="{cardinality}" baseType="{base_type}">{key}</responseDeclaration>'
        f"<itemBody>{body}</itemBody>{after}</assessmentItem>"
    )


def correct(*values):
    return f"<correctResponse>{''.join(f'<value>{x}</value>' for x in values)}</correctResponse>"


def mapping(**points):
    entries = (f'<mapEntry mapKey="{key}" mappedValue="{value}"/>' for key, value in points.items())
    return f"<mapping>{''.join(entries)}</mapping>"


def value(text):
    return f"<baseValue>{text}</baseValue>"


def scored_if(test):
    score = f'<setOutcomeValue identifier="SCORE">{value(1)}</setOutcomeValue>'
    rule = f"<responseCondition><responseIf>{test}{score}</responseIf></responseCondition>"
    return f"<responseProcessing>{rule}</responseProcessing>"


def as_version_3(xml):
    def hyphenated(name):
        return re.sub("[A-Z]", lambda letter: "-" + letter[0].lower(), name[0])

    xml = re.sub(r"(?<=<)/?\w+|\w+(?==)", hyphenated, xml)
    return re.sub(r"<(/?)(?=[a-z-]{4})", r"<\1qti-", xml)


@pytest.mark.parametrize("spelled", [str, as_version_3])
@pytest.mark.parametrize(
    ("xml", "expected"),
    [
        (item(choices(), correct("A")), ["choice", "c", "*a", "b"]),
        (item(choices(), mapping(A=1, B=2)), ["choice", "c", "a", "*b"]),
        (item(choices(), correct("A") + mapping(A=1, B=1)), ["choice", "c", "*a", "*b"]),
        (
            item(choices(), "", after=scored_if(f"<match>{RESPONSE}{value('C')}</match>")),
            ["choice", "*c", "a", "b"],
        ),
        (item(choices(), correct("A", "B"), of="multiple identifier"), ["multi", "c", "*a", "*b"]),
        (
            item(choices(), mapping(A=1, B=2, C=-1), of="multiple identifier"),
            ["multi", "c", "*a", "*b"],
        ),
        (
            item(choices('maxChoices="1"'), correct("A"), of="multiple identifier"),
            ["choice", "c", "*a", "b"],
        ),
    ],
)
def test_the_key_is_an_identifier(xml, expected, spelled):
    read_item = only(read(spelled(xml)))
    assert [read_item.kind, *options(read_item)] == expected


@pytest.mark.parametrize(
    ("test", "right", "wrong"),
    [
        (f"<match>{RESPONSE}{CORRECT}</match>", ["20.0"], ["20.1"]),
        (
            f'<equal toleranceMode="absolute" tolerance="1 2">{CORRECT}{RESPONSE}</equal>',
            ["19", "22"],
            ["18.9"],
        ),
        (
            f'<equal toleranceMode="relative" tolerance="10">{CORRECT}{RESPONSE}</equal>',
            ["18", "22"],
            ["23"],
        ),
        (f'<equalRounded figures="3">{RESPONSE}{CORRECT}</equalRounded>', ["20.04"], ["20.06"]),
        (
            f"<and><gte>{RESPONSE}{value(15)}</gte><gte>{value(25)}{RESPONSE}</gte></and>",
            ["15", "25"],
            ["26"],
        ),
    ],
)
def test_numbers_are_as_exact_as_the_rules_say(test, right, wrong):
    read_item = only(read(item(BOX, correct(20), of="single float", after=scored_if(test))))
    assert accepted(read_item, *right, *wrong) == right


@pytest.mark.parametrize(
    ("key", "test", "right"),
    [
        (correct("Oslo"), "", ["Oslo"]),
        (mapping(Oslo=1, Bergen=1), "", ["Oslo", "oslo", "Bergen"]),
        (mapping(Oslo=1, oslo=0.5), "", ["Oslo"]),
        (
            correct("Oslo"),
            f'<stringMatch caseSensitive="false">{RESPONSE}{CORRECT}</stringMatch>',
            ["Oslo", "oslo"],
        ),
        (
            mapping(Oslo=-1, Bergen=-1),
            f"<match>{value(-1)}<mapResponse/></match>",
            ["Oslo", "oslo", "Bergen"],
        ),
    ],
)
def test_texts(key, test, right):
    read_item = only(read(item(BOX, key, of="single string", after=test and scored_if(test))))
    assert stem(read_item) == "It is _____."
    assert accepted(read_item, "Oslo", "oslo", "Bergen") == right


def test_rules_that_cannot_be_followed_are_never_passed_over_in_silence():
    rules = scored_if(f'<patternMatch pattern="a|b">{RESPONSE}</patternMatch>')
    assert "cannot be followed" in why_skipped(read(item(BOX, "", of="single string", after=rules)))
    result = read(item(BOX, correct("a"), of="single string", after=rules))
    assert "only the stated key" in notes(result)


def test_the_stem_keeps_mathml_and_hides_what_gives_the_answer_away():
    body = (
        '<rubricBlock view="scorer">It is A.</rubricBlock><feedbackBlock>A, as 2 is even.'
        "</feedbackBlock><m:math><m:msup><m:mi>c</m:mi><m:mn>2</m:mn></m:msup></m:math>"
    )
    read_item = only(read(item(body + choices(), correct("A"))))
    assert (stem(read_item), read_item.explanation) == ("c^2 Which?", "A, as 2 is even.")


@pytest.mark.parametrize(
    ("xml", "cause"),
    [
        (item("<extendedTextInteraction/>", ""), "essay"),
        (item(BOX + choices(), correct("A"), of="multiple identifier"), "several parts"),
        (item("<hotspotInteraction/>", correct("A")), "hotspot"),
        (item(choices(), ""), "no key"),
        (item(choices(), correct("A"), attributes='adaptive="true"'), "changes as it is answered"),
        (item(choices(), correct("A"), after="<templateDeclaration/>"), "calculated"),
        (item('<img src="a.png"/>' + choices(), correct("A")), "not in the file"),
        (item('<object type="audio/mpeg"/>' + choices(), correct("A")), "sound"),
        (item('<xi:include href="text.xml"/>' + choices(), correct("A")), "passage"),
    ],
)
def test_what_cannot_be_marked_or_shown_is_skipped(xml, cause):
    assert cause in why_skipped(read(xml))


@pytest.mark.parametrize(
    ("key", "cause"),
    [(correct("Z"), "none of the options"), (correct("A") + mapping(B=1), "Make the two agree")],
)
def test_a_key_that_contradicts_its_item_is_an_error(key, cause):
    assert cause in why_refused(read(item(choices(), key)))


def with_image(address):
    return item(f'<img src="{address}"/>' + choices(), correct("A"))


def manifest(*paths):
    listed = "".join(f'<resource type="imsqti_item_xmlv2p1" href="{path}"/>' for path in paths)
    return f"<manifest><resources>{listed}</resources></manifest>"


@pytest.mark.parametrize(
    ("address", "path"),
    [
        ("a.png", "items/a.png"),
        ("../img/a%20b.png", "img/a b.png"),
        ("img/a.png", "img/a.png"),
        ("%24IMS-CC-FILEBASE%24/up/a.png?canvas_download=1", "web_resources/up/a.png"),
        ("One/A.PNG", "deep/one/a.png"),
    ],
)
def test_an_image_is_found_in_its_package(address, path):
    files = {"items/i.xml": with_image(address), path: png(), "other/a.png": png("blue")}
    assert png_address() in only(read(zipped(files))).stem


def test_an_image_that_could_be_either_of_two_is_not_guessed():
    files = {"i.xml": with_image("a.png"), "one/a.png": png(), "two/a.png": png("blue")}
    assert "not in the file" in why_skipped(read(zipped(files)))


def test_an_image_of_another_kind_skips_its_question():
    assert "not a PNG" in why_skipped(
        read(zipped({"i.xml": with_image("a.svg"), "a.svg": "<svg/>"}))
    )


def test_one_image_cannot_be_multiplied_without_limit(monkeypatch):
    monkeypatch.setattr(markup, "MAX_EMBEDDED_BYTES", 3 * len(png()))
    with pytest.raises(TooLargeError, match="images and passages"):
        read(zipped({f"{n}.xml": with_image("a.png") for n in range(4)} | {"a.png": png()}))


def test_a_stimulus_is_a_passage():
    link = '<assessmentStimulusRef href="p.xml"/>'
    files = {
        "i.xml": item(choices(), correct("A"), after=link),
        "p.xml": "<assessmentStimulus><stimulusBody>Read.</stimulusBody></assessmentStimulus>",
    }
    found = only(read(zipped(files)))
    assert (found.passage.text, stem(found)) == ("Read.", "Which?")


def test_a_missing_or_broken_file_is_an_error_that_spares_the_rest():
    sound = item(choices(), correct("A"))
    files = {"imsmanifest.xml": manifest("a.xml", "b.xml", "c.xml"), "b.xml": sound[:-9]}
    result = read(
        zipped({f"quiz/{path}": text for path, text in (files | {"c.xml": sound}).items()})
    )
    assert len(result.items) == 1
    assert [error.where for error in result.errors] == ["a.xml", "quiz/b.xml"]


def test_a_tolerance_outranks_a_mapping_and_is_never_lost_in_silence():
    rules = scored_if(f'<equal toleranceMode="absolute" tolerance="1">{CORRECT}{RESPONSE}</equal>')
    mapped = rules.replace("<responseCondition>", "<mapResponse/><responseCondition>")
    key = correct(20) + mapping(**{"20": 1})
    assert only(read(item(BOX, key, of="single float", after=mapped))).tolerance == 1
    result = read(item(BOX, key, of="single float", after=rules.replace("SCORE", "OK")))
    assert "only the stated key" in notes(result)
