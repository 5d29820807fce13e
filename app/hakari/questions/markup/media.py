"""Images and sounds in items: checked, freed of metadata, and named by their digest."""

import base64
import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol, Self, TypeVar
from urllib.parse import unquote

from hakari.questions.markup.images import clean_image
from hakari.questions.markup.rendering import TextFormat, find_media, replace_media
from hakari.questions.markup.sounds import clean_sound
from hakari.questions.markup.sources import EMBEDDED_MEDIA, STORED_MEDIA, apparent_type, is_sound


class HasMarkup(Protocol):
    """An item's content, as far as its images and sounds go."""

    @property
    def texts(self) -> list[str]: ...
    @property
    def text_format(self) -> TextFormat: ...
    @property
    def passage(self) -> Any: ...
    def with_texts(self, texts: list[str]) -> Self: ...
    def model_copy(self, *, update: Mapping[str, Any]) -> Self: ...


ContentT = TypeVar("ContentT", bound=HasMarkup)


@dataclass(frozen=True)
class Media:
    data: bytes = field(repr=False)
    media_type: str
    digest: str  # SHA-256 of the data, in hexadecimal

    @property
    def address(self) -> str:
        return f"/{'sounds' if self.media_type.startswith('audio/') else 'images'}/{self.digest}"


def clean_media(data: bytes, *, sound: bool = False) -> Media:
    """An image or a sound, by its content. `sound` is what to take it for if it is neither."""
    kind = apparent_type(data)
    clean = clean_sound if (kind.startswith("audio/") if kind else sound) else clean_image
    data, media_type = clean(data)
    return Media(data, media_type, hashlib.sha256(data).hexdigest())


def embedded_media(source: str) -> Media | None:
    """The cleaned file in a data: address, or None for an address of another kind."""
    embedded = EMBEDDED_MEDIA.fullmatch(source)
    if not embedded:
        return None
    try:
        data = base64.b64decode(unquote(embedded["base64"]) + "==")  # spare padding is ignored
    except ValueError:
        data = b""  # which is refused as unreadable
    return clean_media(data, sound=is_sound(source))


def extract_media(content: ContentT) -> tuple[ContentT, list[Media]]:
    """The content with a stored address in place of each data: address, and those files."""
    files: dict[str, Media] = {}

    def store(source: str) -> str:
        file = embedded_media(source)
        if file is None:
            return source
        files[file.digest] = file
        return file.address

    if "data:" not in "".join(text for text, _ in _all_texts(content)).lower():
        return content, []
    return _replace_everywhere(content, store), list(files.values())


def media_digests(content: HasMarkup) -> set[str]:
    """The stored files that the content shows or plays."""
    return {
        stored["digest"]
        for text, text_format in _all_texts(content)
        if "images" in text or "sounds" in text
        for source in find_media(text, text_format)
        if (stored := STORED_MEDIA.fullmatch(source))
    }


def inline_media(content: ContentT, files: Mapping[str, Media]) -> ContentT:
    """The content with a data: address for each stored file that is among those given."""

    def embed(source: str) -> str:
        stored = STORED_MEDIA.fullmatch(source)
        file = files.get(stored["digest"]) if stored else None
        if file is None:
            return source
        return f"data:{file.media_type};base64,{base64.b64encode(file.data).decode()}"

    return _replace_everywhere(content, embed)


def _all_texts(content: HasMarkup) -> list[tuple[str, TextFormat]]:
    texts = [(text, content.text_format) for text in content.texts]
    if (passage := content.passage) and passage.text:
        texts.append((passage.text, passage.text_format or content.text_format))
    return texts


def _replace_everywhere(content: ContentT, replace: Callable[[str], str]) -> ContentT:
    if (passage := content.passage) and passage.text:
        text = replace_media(passage.text, passage.text_format or content.text_format, replace)
        content = content.model_copy(update={"passage": passage.model_copy(update={"text": text})})
    before = content.texts
    after = [replace_media(text, content.text_format, replace) for text in before]
    if after == before:
        return content
    return content.with_texts(after)
