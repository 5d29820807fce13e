"""The fields of a page's forms, as a browser would send them."""

from collections import defaultdict
from html.parser import HTMLParser


class _Forms(HTMLParser):
    def __init__(self):
        super().__init__()
        self.by_action, self.fields, self.name = {}, None, None

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "form":
            self.fields = self.by_action[given.get("action")] = defaultdict(list)
        elif tag in ("select", "textarea"):
            self.name = given["name"]
        elif tag == "option" and self.name and ("selected" in given or not self.fields[self.name]):
            self.fields[self.name] = [given["value"]]
        elif tag == "input" and "name" in given:
            is_ticked = given.get("type") in ("checkbox", "radio")
            if "checked" in given or not is_ticked:
                self.fields[given["name"]].append(given.get("value", "on" if is_ticked else ""))

    def handle_data(self, data):
        if self.name and self.lasttag == "textarea":
            self.fields[self.name].append(data.removeprefix("\n"))

    def handle_endtag(self, tag):
        if tag in ("select", "textarea"):
            self.name = None


def form_to(action, reply):
    """Of the page's last form with this action: a list of values for each name."""
    forms = _Forms()
    forms.feed(reply.text)
    return dict(forms.by_action[action])
