"""The languages of the pages, and their catalogues."""

from functools import cache
from gettext import GNUTranslations, NullTranslations
from importlib.resources import files
from io import BytesIO

from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po

LANGUAGES = {"en": "English", "ja": "日本語"}


@cache
def catalogue(language: str) -> NullTranslations:
    """Compiled as it is first needed, so that there is no built file to fall out of date."""
    if language == "en":
        return NullTranslations()
    compiled = BytesIO()
    with (files("hakari") / "locales" / f"{language}.po").open("rb") as source:
        write_mo(compiled, read_po(source))
    compiled.seek(0)
    return GNUTranslations(compiled)
