"""MP3 and Ogg files: judged by their content, and freed of tags, which may name the answer."""

import re
import zlib
from io import BytesIO
from itertools import islice

from tinytag import TinyTag, TinyTagException

from hakari.errors import InvalidError

MAX_SOUND_BYTES = 10_000_000

_ID3_HEADER, _ID3_TRAILER = 10, 128
_MP3_FRAME = re.compile(rb"\xff[\xe2\xe3\xf2\xf3\xfa\xfb]")
_MP3_START = 16_000
_OGG_HEADER = 27
_OGG_SOUND = re.compile(rb"OggS\0\x02.{20}\x01.(?:\x01vorbis|OpusHead)", re.S)
_OGG_TAGS = re.compile(rb"\x03vorbis|OpusTags")
_MOST_TAGS = 1000
_REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def clean_sound(data: bytes) -> tuple[bytes, str]:
    """The sound as it is stored, and its media type. Cleaning twice changes nothing."""
    if len(data) > MAX_SOUND_BYTES:
        raise InvalidError(
            "The sound is larger than {limit} MB. Shorten it, or save it at a lower bit rate.",
            limit=MAX_SOUND_BYTES // 10**6,
        )
    data = _without_id3(data)
    kind = "ogg" if _OGG_SOUND.match(data) else "mp3" if _MP3_FRAME.match(data) else None
    # An MP3 is frames and nothing else, so its start tells. A search of all of it can be slow.
    judged = data if kind == "ogg" else data[:_MP3_START]
    if kind == "mp3" and judged.count(data[:2]) < 3:
        kind = None
    try:
        if kind and TinyTag.get(f"sound.{kind}", BytesIO(judged), tags=False).duration:
            return (_blank_ogg_tags(data), "audio/ogg") if kind == "ogg" else (data, "audio/mpeg")
    except (TinyTagException, IndexError):
        pass
    raise InvalidError("The sound cannot be read. Use an MP3 or Ogg file.")


def _without_id3(data: bytes) -> bytes:
    start, end = 0, len(data)
    for _ in range(_MOST_TAGS):
        if data.startswith(b"ID3", start):
            size = data[start + 6 : start + _ID3_HEADER]  # seven bits to a byte
            start += _ID3_HEADER + sum(byte << 7 * at for at, byte in enumerate(reversed(size)))
        elif end > _ID3_TRAILER and data.startswith(b"TAG", end - _ID3_TRAILER):
            end -= _ID3_TRAILER
    return data[start:end].lstrip(b"\0")


def _blank_ogg_tags(data: bytes) -> bytes:
    """The second packet holds them. It keeps its length, so only its pages' checksums change."""
    done, start, blank = bytearray(data), _OGG_HEADER + 1 + data[_OGG_HEADER], None
    while data.startswith(b"OggS", start):
        body = start + _OGG_HEADER + data[start + _OGG_HEADER - 1]
        segments = data[start + _OGG_HEADER : body]
        whole = len(segments) - len(segments.lstrip(b"\xff"))  # a shorter segment ends a packet
        size, end = sum(islice(segments, whole + 1)), body + sum(segments)
        if blank is None and (name := _OGG_TAGS.match(data, body)):
            blank = name[0] + bytes(8) + (b"\1" if name[0] == b"\x03vorbis" else b"")
        if blank is None or end > len(data) or size < len(blank):
            break
        done[body : body + size], blank = blank.ljust(size, b"\0"), b""
        done[start + 22 : start + 26] = bytes(4)
        done[start + 22 : start + 26] = _ogg_checksum(done[start:end])
        if whole < len(segments):
            return bytes(done)
        start = end
    raise TinyTagException("no whole packet of tags")


def _ogg_checksum(page: bytearray) -> bytes:
    """It is zlib's CRC with the bits reversed, and with no inversion before or after."""
    crc = zlib.crc32(page.translate(_REVERSED_BITS), 0xFFFFFFFF) ^ 0xFFFFFFFF
    return crc.to_bytes(4, "big").translate(_REVERSED_BITS)
