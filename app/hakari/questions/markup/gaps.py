"""Where the gaps stand in a stem, which writes them as [[1]]."""

import re

from hakari.questions.markup.rendering import TextFormat, render

GAP = re.compile(r"\[\[([0-9]{1,3})\]\]")
SHOWN_GAP = re.compile(r'<span class="gap" data-gap="([0-9]+)">\(\1\)</span>')

# While a stem is rendered a gap is one private character, which no markup changes or splits.
_FIRST = 0x10F000
_STAND_IN = re.compile(f"[{chr(_FIRST)}-{chr(_FIRST + 999)}]")
_PIECE = re.compile(
    rf'(?P<math><math\b.*?</math>)|(?P<tag><(?:"[^"]*+"|[^">])*+>)|{_STAND_IN.pattern}', re.S
)


def render_with_gaps(stem: str, text_format: TextFormat) -> str:
    """A formula cannot hold a field, so it shows a gap's number, and the gap follows it."""

    def numbered(stand_in: re.Match[str]) -> str:
        return f"[{ord(stand_in[0]) - _FIRST}]"

    def placed(piece: re.Match[str]) -> str:
        gaps = [] if piece["tag"] else [_shown(one) for one in _STAND_IN.findall(piece[0])]
        kept = [_STAND_IN.sub(numbered, piece[0])] if piece.lastgroup else []
        return " ".join(kept + gaps)

    masked = GAP.sub(lambda gap: chr(_FIRST + int(gap[1])), _STAND_IN.sub("\ufffd", stem))
    return _PIECE.sub(placed, render(masked, text_format))


def _shown(stand_in: str) -> str:
    number = ord(stand_in) - _FIRST
    return f'<span class="gap" data-gap="{number}">({number})</span>'
