import pytest

from hakari.errors import InvalidError, TooLargeError
from hakari.formats.questions.xml_tree import decode_xml, entries, root_name, text_of


def texts(xml):
    return [(text_of(entry.element), entry.line) for entry in entries(xml, {"q"})]


def test_entries_come_with_their_lines_across_chunks():
    found = texts(
        '\n<?xml version="1.0"?><a>\n' + f"<p:q>{'é' * 99}&nbsp;.</p:q>\n" * 10_000 + "</a>"
    )
    assert found == [("é" * 99 + "\xa0.", line) for line in range(3, 10_003)]


@pytest.mark.parametrize(
    "declaration",
    ['<!ENTITY e "text">', '<!ENTITY e SYSTEM "secret.txt">', '<!ENTITY % e "text">', ""],
)
def test_entities_are_refused(declaration):
    with pytest.raises(InvalidError, match="entity"):
        texts(f"<!DOCTYPE q [{declaration}]><q>&e;</q>")


def test_a_dtd_is_not_loaded(tmp_path):
    (tmp_path / "a.dtd").write_text('<!ENTITY e "text">')
    assert texts(f'<!DOCTYPE q SYSTEM "{tmp_path / "a.dtd"}"><q>x</q>') == [("x", 1)]


def test_deep_nesting_is_refused():
    with pytest.raises(TooLargeError, match="nested"):
        texts("<q>" * 100_000)


def test_broken_xml_names_its_line():
    with pytest.raises(InvalidError, match="line 2, column"):
        texts("<a>\n<q>this & that</q></a>")


@pytest.mark.parametrize("encoding", ["Shift_JIS", "EUC-JP", "UTF-16", "UTF-8"])
def test_the_declared_encoding_is_used(encoding):
    xml = f'<?xml version="1.0" encoding="{encoding}"?><q>問題</q>'
    assert texts(decode_xml(xml.encode(encoding), None).text) == [("問題", 1)]


@pytest.mark.parametrize("declared", ["UTF-8", "nothing", "zlib", "punycode"])
def test_a_false_declaration_asks_for_the_encoding(declared):
    data = f'<?xml version="1.0" encoding="{declared}"?><q>é</q>'.encode("cp1252")
    with pytest.raises(InvalidError, match="encoding"):
        decode_xml(data, None)
    assert texts(decode_xml(data, "cp1252").text) == [("é", 1)]


def test_the_root_is_found_past_the_prologue():
    assert (
        root_name('<?xml version="1.0"?>\n<!-- <a> -->\n<qti-assessment-item>') == "assessmentItem"
    )
