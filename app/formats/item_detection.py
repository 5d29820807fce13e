"""Finds a question file's format from its name and content."""

from app.formats.item_types import ImportFormat


def detect_format(data: bytes, name: str, encoding: str | None) -> ImportFormat:
    return "json" if name.lower().endswith(".json") else "table"
