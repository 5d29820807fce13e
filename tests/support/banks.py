"""Files for a bank, and its pages' forms as a browser would send them."""

from html.parser import HTMLParser


def import_items(caller, bank, data, name="questions.csv", *, status=None, **options):
    path = f"/banks/{bank}/imports/items"
    return caller.post(path, files={"file": (name, data)}, params=options, status=status)


def export(caller, bank, what="items", **options):
    reply = caller.send("GET", f"/banks/{bank}/exports/{what}", params=options)
    assert reply.status_code == 200, reply.text
    return reply


class _Fields(HTMLParser):
    def __init__(self):
        super().__init__()
        self.values, self.textarea, self.select = {}, None, None

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        name, kind = given.get("name"), given.get("type")
        if tag == "input" and kind != "file":
            if kind not in ("radio", "checkbox") or "checked" in given:
                self.values[name] = given.get("value", "on")
        elif tag == "textarea":
            self.textarea = name
        elif tag == "select":
            self.select = name
        elif tag == "option" and ("selected" in given or self.select not in self.values):
            self.values[self.select] = given["value"]

    def handle_data(self, text):
        if self.textarea:
            lines = text.replace("\r\n", "\n").removeprefix("\n").split("\n")
            self.values[self.textarea], self.textarea = "\r\n".join(lines), None


def fields_of(reply):
    """What the page's forms hold, untouched."""
    parser = _Fields()
    parser.feed(reply.text)
    return {name: value for name, value in parser.values.items() if name}
