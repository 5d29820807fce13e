import pytest

from hakari.errors import InvalidError
from hakari.formats.tables.layout import Layout, LayoutError, parse_layout, preview_of
from hakari.formats.tables.reading import read_table
from hakari.web.http.forms import with_layout

ROLES = {"id": "Id", "item": "Item"}
TABLE = b"A title\n\nwho,q1,q2,,note\np1,1,0,,x\np2,0,1,,y\n"


def test_a_layout_is_printed_as_it_is_read():
    text = "header=3,turned=no,A=id,B-C=item,E=item,Z-AB=ignore"
    layout = parse_layout(text, ROLES)
    assert (layout.header, layout.turned, list(layout.columns)) == (
        3,
        False,
        [0, 1, 2, 4, 25, 26, 27],
    )
    assert str(layout) == text
    assert parse_layout(" Turned  b : c = Item, header=none") == Layout(
        0, True, {1: "item", 2: "item"}
    )


@pytest.mark.parametrize("part", ["a=name", "c-a=id", "header=x", "id=a", "1=id", "turned=2"])
def test_a_faulty_part_is_named(part):
    with pytest.raises(InvalidError, match=f'"{part}".* id, item, ignore'):
        parse_layout(f"B=item,{part}", ROLES)


def test_what_is_said_goes_over_what_was_found():
    table, found = read_table(TABLE, "t.csv"), {0: "id", 1: "item", 2: "item"}
    said = parse_layout("header=3,B=ignore,D=id,E-Z=item")
    assert said.apply(found, table) == {3: "id", 4: "item"}
    assert [one.header_in(table, 0) for one in (said, Layout(), Layout(0))] == [1, 0, None]
    with pytest.raises(InvalidError, match="Row 2 is empty"):
        Layout(2).header_in(table, 0)


def test_an_error_gives_the_whole_layout_to_edit():
    preview = preview_of(read_table(TABLE, "t.csv"), 1, {0: "id", 1: "item", 2: "item"}, ROLES)
    assert (list(preview.columns), preview.rows[2]) == (list("ABCE"), (4, ["p1", "1", "0", "x"]))
    (advice,) = LayoutError("In doubt.", preview).problems
    assert '"header=3,turned=no,A=id,B-C=item,E=ignore"' in advice.why


def test_a_turned_table_names_the_cells_of_the_file():
    table = read_table(TABLE, "t.csv", turned=True)
    assert (len(table), table.row(3)) == (4, ["", "", "note", "x", "y"])
    assert (table.where(3), table.where(3, 4)) == ("column E", "row 5, column E (cell E5)")


@pytest.mark.parametrize(
    ("changed", "layout"),
    [
        ({}, "header=1,turned=no,A=id,B-D=item"),
        ({"layout_B": "ignore"}, "header=1,turned=no,A=id,B=ignore,C-D=item"),
        ({"layout_header": "2"}, "header=2,turned=no"),
        ({"layout_header": "2", "layout_A": "item"}, "header=2,turned=no,A-D=item"),
        ({"layout_turned": "yes"}, "turned=yes"),
        ({"sheet": "Other"}, ""),
    ],
)
def test_a_form_keeps_the_roles_only_of_the_table_that_was_shown(changed, layout):
    form = {"layout_header": "1", "layout_turned": "no", "layout_A": "id", "layout_B": "item"}
    form["shown_layout"] = "header=1,turned=no,A=id,B-D=item"
    assert with_layout(form | changed)["layout"] == layout
