"""Embeds the images that an upload holds, and finds the media that cannot be shown."""

import base64
import re
from collections.abc import Callable
from functools import partial
from html import escape, unescape
from urllib.parse import unquote

from hakari.errors import TooLargeError
from hakari.formats.questions.draft import Text, UnusableError
from hakari.formats.questions.markup import TAG_BODY
from hakari.questions.characters import excerpt
from hakari.questions.markup.checks import needs_media
from hakari.questions.markup.rendering import replace_images
from hakari.questions.markup.sources import data_address, is_own_image

MAX_EMBEDDED_BYTES = 200 * 2**20

_MEDIA_TAG = re.compile(
    rf"<(a|img|audio|video|iframe|object|embed|applet|svg|canvas)(?=[\s/>])({TAG_BODY})>", re.I
)
_ATTRIBUTE = re.compile(r"""(?<![\w-])([\w-]++)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|([^\s>]++))""")
_ATTACHMENT = re.compile(
    r"@@PLUGINFILE@@|@X@|IMS.CC.FILE|/media_objects/"
    r"|\.(?:m4[av]|mov|mp[34]|og[agv]|wav|webm)(?:[?#]|$)",
    re.I,
)
_EQUATION_ADDRESS = re.compile(r"/equation_images/([^?]+)")


class Embedder:
    """Serves one upload, and counts what it embeds: a small file can use one image many times."""

    def __init__(self) -> None:
        self._bytes = 0

    def count(self, size: int) -> None:
        self._bytes += size
        if self._bytes > MAX_EMBEDDED_BYTES:
            raise TooLargeError(
                "The questions' images and passages come to more than {limit} MB. "
                "Split the file into smaller ones.",
                limit=MAX_EMBEDDED_BYTES // 2**20,
            )

    def embed(self, text: Text, left_out: list[str] | None = None) -> Text:
        """The text with data: addresses for its images.

        Other media raise UnusableError, unless there is a list to name them in.
        """

        def attempt(embed: Callable[[], str]) -> str:
            try:
                return embed()
            except UnusableError as error:
                if left_out is None:
                    raise
                left_out.append(error.message)
                return ""

        if text.format == "html":
            done = _MEDIA_TAG.sub(
                lambda tag: attempt(lambda: self._embed_tag(tag, text)), text.text
            )
        else:
            done = attempt(
                lambda: replace_images(text.text, text.format, partial(self._image, text))
            )
        return text._replace(text=done)

    def _embed_tag(self, tag: re.Match[str], text: Text) -> str:
        name = tag[1].lower()
        attributes = {
            key.lower(): unescape("".join(value)).strip()
            for key, *value in _ATTRIBUTE.findall(tag[2])
        }
        if name == "a":
            address = attributes.get("href", "")
            if _ATTACHMENT.search(address) or self._file(address, text):
                raise UnusableError(
                    'It needs the attached file "{name}", and only images can be shown.',
                    name=_file_name(address),
                )
            return tag[0]
        if name == "img" and (latex := _equation(attributes)):
            return rf"\({escape(latex, quote=False)}\)"
        if name == "img":
            address = attributes.get("src", "")
        elif attributes.get("type", "").startswith("image/"):
            address = attributes.get("data") or attributes.get("src", "")
        else:
            raise UnusableError(needs_media(name))
        kept = {"src": self._image(text, address)}
        kept |= {key: attributes[key] for key in ("alt", "width", "height") if key in attributes}
        return "<img" + "".join(f' {key}="{escape(value)}"' for key, value in kept.items()) + ">"

    def _file(self, address: str, text: Text) -> bytes | None:
        data = text.files(address)
        self.count(len(data or b""))
        return data

    def _image(self, text: Text, address: str) -> str:
        if address.startswith("data:") and is_own_image(address):
            return address
        data = b"" if address.startswith("data:") else self._file(address, text)
        if data is None:
            raise UnusableError(
                'The image "{name}" is not in the file, and nothing is fetched from elsewhere. '
                "Export the questions with their images, as Moodle XML or a QTI package.",
                name=_file_name(address),
            )
        if not (embedded := data_address(data)):
            raise UnusableError(
                'The image "{name}" is not a PNG, JPEG, GIF or WebP. Replace it with one of those.',
                name=_file_name(address),
            )
        return embedded


def _equation(attributes: dict[str, str]) -> str:
    """The LaTeX behind an image that Canvas draws on its own server."""
    if latex := attributes.get("data-equation-content"):
        return latex
    address = _EQUATION_ADDRESS.search(attributes.get("src", ""))
    return unquote(unquote(address[1])) if address else ""


def _file_name(address: str) -> str:
    if address.startswith("data:"):
        return excerpt(address, 20)
    return excerpt(unquote(address.partition("?")[0].rpartition("/")[2]) or address)


def from_base64(text: str) -> bytes:
    """Damaged data gives no bytes, which then pass for no kind of image."""
    try:
        return base64.b64decode(text + "==")
    except ValueError:
        return b""
