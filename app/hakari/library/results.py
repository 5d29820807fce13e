"""What the library's results share: how they show in a terminal or a notebook."""

from html import escape
from pathlib import Path
from typing import Any

from hakari.library.inputs import FilePath
from hakari.reports.columns import Table, brief


class Result:
    def fields(self) -> dict[str, Any]:
        raise NotImplementedError

    def summary(self) -> dict[str, Any]:
        """The fields that are shown."""
        return self.fields()

    def __getstate__(self) -> dict[str, Any]:
        """A copy, because pickling a table works out its columns, which caches more figures."""
        return dict(vars(self))

    def __repr__(self) -> str:
        lines, tables = self._shown()
        return "\n".join([*lines, *(f"\n{name}\n{table!r}" for name, table in tables.items())])

    def _repr_html_(self) -> str:
        (title, *lines), tables = self._shown()
        parts = [f"<p><b>{title}</b><br>{'<br>'.join(map(escape, lines))}</p>"]
        parts += [f"<p><b>{name}</b></p>{table._repr_html_()}" for name, table in tables.items()]
        return "".join(parts)

    def _shown(self) -> tuple[list[str], dict[str, Table]]:
        fields = self.summary()
        tables = {name: one for name, one in fields.items() if isinstance(one, Table)}
        figures = (
            f"{name}: {brief(one)}"
            for name, one in fields.items()
            if name not in tables and one != []
        )
        return [type(self).__name__, *figures], tables


def write_report(html: str, path: FilePath | None) -> str:
    if path is not None:
        if Path(path).suffix.lower() not in (".html", ".htm"):  # or a slip could destroy the data
            raise ValueError(f'The name "{path}" must end in .html or .htm.')
        Path(path).expanduser().write_bytes(html.encode(errors="replace"))
    return Page(html)


class Page(str):
    """HTML, which a notebook shows in a frame of its own and does not print."""

    def __repr__(self) -> str:
        return f"<HTML report of {len(self):,} characters>"

    def _repr_html_(self) -> str:
        return f'<iframe sandbox srcdoc="{escape(self)}" width="100%" height="600"></iframe>'
