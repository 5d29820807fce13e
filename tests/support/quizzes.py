"""Small quiz files, and what an examinee meets once they are read."""

import base64
import io
import zipfile

from PIL import Image

from hakari.formats.questions.files import read_items
from hakari.formats.questions.types import ItemOptions
from hakari.questions.markup.rendering import plain_text


def png(colour="red"):
    output = io.BytesIO()
    Image.new("RGB", (2, 2), colour).save(output, "PNG")
    return output.getvalue()


def png_address(colour="red"):
    return f"data:image/png;base64,{base64.b64encode(png(colour)).decode()}"


def zipped(files):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return output.getvalue()


def read(content, format=None, name="quiz"):
    data = content.encode() if isinstance(content, str) else content
    return read_items(data, name, ItemOptions(format=format))


def only(result):
    assert (result.errors, result.skipped) == ([], [])
    (item,) = result.items
    return item


def why_skipped(result):
    assert (result.items, result.errors) == ([], [])
    (problem,) = result.skipped
    return problem.why


def why_refused(result):
    assert (result.items, result.skipped) == ([], [])
    (problem,) = result.errors
    return problem.why


def notes(result):
    return " ".join(note.why for note in result.notes)


def stem(item):
    return plain_text(item.stem, item.text_format)


def options(item):
    """The options in words, with a * before each right one."""
    own = getattr(item, "options", ())
    return ["*" * one.correct + plain_text(one.text, item.text_format) for one in own]


def key(item):
    return [text[1:] for text in options(item) if text.startswith("*")] or item.key_texts


def accepted(item, *replies):
    return [reply for reply in replies if item.mark({}, {"text": reply})]
