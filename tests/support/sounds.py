"""Silent MP3 and Ogg files, written from the formats' specifications."""

import base64
import struct


def mp3(frames=80, title=None):
    """38 frames last a second."""
    sound = (b"\xff\xfb\x90\x00" + bytes(413)) * frames
    if title is None:
        return sound
    frame = b"TIT2" + struct.pack(">IH", len(title) + 1, 0) + b"\0" + title
    tags = b"ID3\3\0\0" + struct.pack(">I", len(frame)) + frame
    return tags + sound + (b"TAG" + title).ljust(128, b"\0")


def ogg(tags=b""):
    """Two seconds of Opus. Long tags go on over several pages."""
    head = b"OpusHead" + struct.pack("<BBHIhB", 1, 1, 312, 48000, 0, 0)
    tags = b"OpusTags" + (struct.pack("<III", 0, 1, len(tags)) + tags if tags else bytes(8))
    parts = [tags[start : start + 510] for start in range(0, len(tags) + 1, 510)]
    pages = [(2, 0, [len(head)], head)]
    for index, part in enumerate(parts):
        lacing = [255] * (len(part) // 255) + ([len(part) % 255] if len(part) < 510 else [])
        pages.append((int(index > 0), 0, lacing, part))
    pages.append((4, 96000, [3] * 100, b"\xf8\xff\xfe" * 100))
    return b"".join(_page(number, *page) for number, page in enumerate(pages))


def _page(number, flags, granule, lacing, body):
    header = b"OggS" + struct.pack("<BBqII", 0, flags, granule, 7, number)
    rest, crc = bytes([len(lacing), *lacing]) + body, 0
    for byte in header + bytes(4) + rest:
        crc ^= byte << 24
        for _ in range(8):
            crc = (crc << 1) ^ (0x104C11DB7 if crc >> 31 else 0)
    return header + struct.pack("<I", crc) + rest


def address(data, kind="mpeg"):
    return f"data:audio/{kind};base64,{base64.b64encode(data).decode()}"


def is_whole_ogg(data):
    """Whether each page's checksum is right."""
    for number, page in enumerate(data.split(b"OggS")[1:]):
        flags, granule, count = page[1], int.from_bytes(page[2:10], "little"), page[22]
        if _page(number, flags, granule, page[23 : 23 + count], page[23 + count :])[4:] != page:
            return False
    return True
