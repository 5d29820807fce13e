def write_moodle_xml(items: Sequence[Item], title: str) -> Export:
    losses = Losses(items)
    lines = ['<?xml version="1.0" encoding="UTF-8"?>', "<quiz>"]
    for category, item in with_categories(items):
        if category:
            lines.append(
                f'  <question type="category"><category>{_text_tag(category)}</category></question>'
            )
        lines.append(f'  <question type="{_type(item)}">')
        lines += [f"    {line}" for line in _write_question(item, losses)]
        lines.append("  </question>")
    data = "\n".join([*lines, "</quiz>", ""]).encode()
    return Export(data, "application/xml", "xml", losses.problems())


def _type(item: Item) -> str:
    return _TYPES[item.kind] if exporting.true_false_key(item) is None else "truefalse"


def _write_question(item: Item, losses: Losses) -> Iterator[str]:
    stem, options, explanation = exporting.html_texts(item)
    yield f"<name>{_text_tag(item.code)}</name>"
    yield f"<idnumber>{xml_text(item.code)}</idnumber>"
    yield f'<questiontext format="html">{_html_tags(stem)}</questiontext>'
    yield f'<generalfeedback format="html">{_html_tags(explanation)}</generalfeedback>'
    if isinstance(item, kinds.Number):
        for value, tolerance in exporting.decimal_keys(item, losses.of(item)):
            margin = f"<tolerance>{tolerance}</tolerance>"
            yield f'<answer fraction="100">{_text_tag(value)}{margin}</answer>'
    elif isinstance(item, kinds.Text):
        yield f"<usecase>{item.case_sensitive:d}</usecase>"
        for pattern in exporting.moodle_patterns(item, losses.of(item)):
            yield f'<answer fraction="100">{_text_tag(pattern)}</answer>'
    elif (is_true := exporting.true_false_key(item)) is not None:
        yield f'<answer fraction="{100 * is_true}">{_text_tag("true")}</answer>'
        yield f'<answer fraction="{100 * (not is_true)}">{_text_tag("false")}</answer>'
    elif isinstance(item, kinds.Options):
        yield f"<single>{str(item.kind == 'choice').lower()}</single>"
        yield f"<shuffleanswers>{str(item.shuffle).lower()}</shuffleanswers>"
        for html, fraction in zip(
            options, exporting.moodle_fractions(item, losses.of(item)), strict=True
        ):
            yield f'<answer fraction="{fraction}" format="html">{_html_tags(html)}</answer>'


def _text_tag(text: str) -> str:
    return f"<text>{xml_text(text)}</text>"


def _html_tags(html: str) -> str:
    """The text, and beside it the images that it shows."""
    files: dict[str, str] = {}

    def store(name: str, data: bytes) -> str:
        encoded = base64.b64encode(data).decode()
        files[name] = f'<file name="{name}" path="/" encoding="base64">{encoded}</file>'
        return f"@@PLUGINFILE@@/{name}"

    return _text_tag(exporting.with_image_files(html, store)) + "".join(files.values())


