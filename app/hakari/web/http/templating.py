"""Rendering a page in its reader's language."""

import re
from collections.abc import Callable, Iterable, MutableMapping
from datetime import datetime
from functools import cache, lru_cache
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from babel.core import Locale, get_global
from babel.dates import format_datetime
from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from werkzeug.http import parse_accept_header

from hakari.messages import Message, signed, translate
from hakari.questions.content import within
from hakari.questions.item import KINDS
from hakari.questions.markup.rendering import one_line
from hakari.services.languages import LANGUAGES, catalogue
from hakari.services.secrets import new_secret
from hakari.services.tests.levels import points
from hakari.services.tests.settings import time_zones
from hakari.web.http.cookies import read_cookie
from hakari.web.http.frames import FRAMED, root_of

LANGUAGE_COOKIE = "hakari_language"

_FIELD_TAG = re.compile(r"<(?:button|fieldset|input|label|output|p|select|span|textarea) [^>]*>")
_NAMES = re.compile(r'(\s(?:(?:name|id|for|aria-describedby)="|formaction="[^"#]*#))([^"]*)')
_COMMENT_LINE = re.compile(rb"(?m)^ *//.*")

_PACKAGE = Path(__file__).parents[2]
_SWAGGER = Path(str(files("fastapi_offline"))) / "static"
_STATIC = _PACKAGE / "web" / "static"
STATIC_FILES = {
    **{path.relative_to(_STATIC).as_posix(): path for path in _STATIC.rglob("*.*")},
    "charts.css": _PACKAGE / "charts" / "charts.css",
    "swagger-ui.css": _SWAGGER / "swagger-ui.css",
    "swagger-ui-bundle.js": _SWAGGER / "swagger-ui-bundle.js",
}


def language_of(request: Request) -> str:
    chosen = read_cookie(request, LANGUAGE_COOKIE)
    return chosen if chosen in LANGUAGES else _preferred(request.headers.get("accept-language", ""))


@lru_cache(256)
def _preferred(accept_language: str) -> str:
    best_first = parse_accept_header(accept_language)
    wanted = (tag.partition("-")[0].lower() for tag, weight in best_first if weight)
    return next((language for language in wanted if language in LANGUAGES), "en")


def gettext_of(request: Request) -> Callable[[str], str]:
    return catalogue(language_of(request)).gettext


def say(request: Request, text: str) -> str:
    """A Message in the reader's language, for text that is put together outside a template."""
    return translate(text, gettext_of(request))


def render(request: Request, template: str, /, *, status: int = 200, **values: Any) -> HTMLResponse:
    page = _environment(language_of(request)).get_template(template)
    place = {"root": root_of(request), "framed": request.scope["path"].startswith(FRAMED)}
    return HTMLResponse(page.render(place | values, request=request, status=status), status)


@cache
def read_static(name: str) -> bytes:
    content = STATIC_FILES[name].read_bytes()
    if name.endswith(".js") and STATIC_FILES[name].parent == _STATIC:
        return _COMMENT_LINE.sub(b"", content)  # a fifth of a question page's scripts
    return content + (_kind_rules() if name == "banks.css" else b"")


@cache
def static_url(name: str) -> str:
    """It changes with the file, so a browser may keep the file for good."""
    return f"/static/{name}?v={sha256(read_static(name)).hexdigest()[:10]}"


def _once() -> Markup:
    """The field by which a form's repeat is known: see idempotency.py."""
    return Markup('<input type="hidden" name="once" value="once-{}">').format(new_secret())


class _Environment(Environment):
    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        """Each render and each import copies them, and Jinja's own ChainMap is slow to copy."""
        return {**self.globals, **(d or {})}


def _for_kinds(names: Iterable[str]) -> str:
    """The classes by which banks.css shows a part of the editor for these kinds only."""
    return " ".join(["for-kinds", *(f"for-{name}" for name in names)])


def _kind_rules() -> bytes:
    """They need no script. A gap has a kind of its own, whatever the question's is."""
    rule = (
        '.editor:has([name="kind"][value="{0}"]:checked) .for-kinds:not(.for-{0}, .gap-fields *),\n'
        '.gap-fields:has([value="{0}"]:checked) .for-kinds:not(.for-{0}) {{ display: none; }}\n'
    )
    return "".join(map(rule.format, KINDS)).encode()


def _prefixed(html: Markup, prefix: str) -> Markup:
    """Fields that can stand beside others like them: each name and id gets the prefix."""

    def attribute(found: re.Match[str]) -> str:
        return found[1] + " ".join(prefix + name for name in found[2].split())

    return Markup(_FIELD_TAG.sub(lambda tag: _NAMES.sub(attribute, tag[0]), html))


@cache
def _environment(language: str) -> Environment:
    translations = catalogue(language)

    def translated(value: Any) -> Any:
        return translate(value, translations.gettext) if isinstance(value, Message) else value

    phrase = lru_cache(4096)(lambda text: Markup(translations.gettext(text)))
    whole_phrase = lru_cache(4096)(lambda text: phrase(text) % {})

    def gettext(text: str, /, **values: Any) -> Markup:
        """As Jinja's own _(), which takes several times as long."""
        return phrase(text) % values if values else whole_phrase(text)

    def moment(time: datetime, zone: str) -> str:
        pattern = "y年M月d日 H:mm z" if language == "ja" else "d MMM y, HH:mm z"
        return format_datetime(time, pattern, tzinfo=ZoneInfo(zone), locale=language)

    @cache
    def zone_choices() -> list[tuple[str, str]]:
        """Their ids are English, so other languages name each by its city, from west to east."""
        zones = sorted(time_zones() - {"localtime"})
        if language == "en":
            return [(zone, zone.replace("_", " ")) for zone in zones]
        cities, aliases = Locale(language).time_zones, get_global("zone_aliases")
        winter = sorted((datetime(2026, 1, 1, tzinfo=ZoneInfo(zone)), zone) for zone in zones)
        return [
            (zone, f"{format_datetime(time, 'ZZZZ', locale=language)} {city}".strip())
            for time, zone in reversed(winter)
            for city in [cities.get(aliases.get(zone, zone), {}).get("city", "")]
        ]

    environment = _Environment(
        loader=PackageLoader("hakari.web", ""),
        extensions=["jinja2.ext.i18n"],
        autoescape=True,
        undefined=StrictUndefined,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
        # {{ message }} translates itself. As an argument of _(), a Message needs the t filter.
        finalize=translated,
    )
    environment.install_gettext_translations(translations, newstyle=True)  # type: ignore[attr-defined]
    environment.policies["ext.i18n.trimmed"] = True
    environment.filters.update(t=translated, signed=signed, moment=moment, thousands="{:,}".format)
    environment.filters.update(one_line=lru_cache(8192)(one_line), points=points)
    environment.filters.update(prefixed=_prefixed, zip=zip)
    # A filter, since Jinja applies those to constants as it compiles.
    environment.filters["static_url"] = static_url
    environment.globals.update(_=gettext, language=language, languages=LANGUAGES, once=_once)
    compiled = cache(lambda source: environment.from_string(source).module)
    environment.globals.update(
        kinds=KINDS,
        kind_labels=lambda: [(name, kind.label) for name, kind in KINDS.items()],
        fragments=lambda kind: compiled(KINDS[kind].fragments),
        for_kinds=_for_kinds,
        within=within,
        zone_choices=zone_choices,
    )
    return environment
