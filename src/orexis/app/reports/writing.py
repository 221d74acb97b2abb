"""`write_report`: a result as one self-contained page, with its figures, tables and JSON beside it."""

import base64
import csv
import io
import os
import re
import threading
import warnings
from collections.abc import Sequence
from pathlib import Path

import jinja2
from matplotlib import rc_context, style
from matplotlib.figure import Figure

from orexis.app.reports.canvas import STYLE
from orexis.app.reports.folder import RESULT, write_files
from orexis.app.reports.page import Row
from orexis.app.reports.pages import page_of
from orexis.core import VERSION
from orexis.core.result import Result

_DPI = 160
_PHONE, _MOST_STACKED = 36, 5  # characters across, and columns
# An SVG's words stay text, so that a browser draws them in any script, and an editor can change them.
_AS_TEXT = {"svg.fonttype": "none", "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"]}
_NOT_XML = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_DRAWING = threading.Lock()  # Matplotlib's style is global


def write_report(result: Result, folder: str | os.PathLike[str]) -> Path:
    """Writes the report of any command's result into `folder`, in place of any earlier one. Gives the page's path."""
    with _DRAWING, style.context([STYLE, _AS_TEXT], after_reset=True), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        page = page_of(result)
        files = {RESULT: f"{result.to_json()}\n".encode()}
        for stem, figure in filter(None, (section.figure for section in page.sections)):
            _lay_out(figure)
            files[f"{stem}.svg"], files[f"{stem}.png"] = _NOT_XML.sub(b"", _drawn(figure, "svg")), _drawn(figure, "png")
    files |= {f"{stem}.csv": _csv(rows) for stem, rows in page.tables.items() if rows}

    def embedded(stem: str) -> str:
        return base64.b64encode(files[f"{stem}.svg"]).decode()

    template = jinja2.Environment(
        loader=jinja2.PackageLoader("orexis.app.reports", "."), autoescape=True, trim_blocks=True, lstrip_blocks=True
    ).get_template("page.html", globals={"page": page, "version": VERSION, "is_crowded": _is_crowded})
    return write_files(folder, files, lambda listing: _encoded(template.render(embedded=embedded, listing=listing)))


def _is_crowded(header: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    """Whether a table is too wide for a phone, but would fit if each row's name had a line of its own."""
    unbroken = [max(each.split(), key=len, default="") for each in header]
    width = sum(max(map(len, column)) + 2 for column in zip(unbroken, *rows, strict=True))
    return 2 < len(header) <= _MOST_STACKED and width > _PHONE


def _lay_out(figure: Figure) -> None:
    """Once for both formats. With a layout engine, each save would lay the figure out and draw it twice."""
    figure.set_dpi(_DPI)
    if figure.axes and (engine := figure.get_layout_engine()):
        engine.execute(figure)
    with rc_context({"figure.constrained_layout.use": False}):
        figure.set_layout_engine(None)


def _drawn(figure: Figure, kind: str) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format=kind, dpi=_DPI, metadata={"Date": None})
    return buffer.getvalue()


def _csv(rows: Sequence[Row]) -> bytes:
    buffer, header = io.StringIO(), list(rows[0])
    writer = csv.writer(buffer)
    writer.writerow(map(_as_text, header))
    writer.writerows([_as_text(row[name]) for name in header] for row in rows)
    return _encoded(buffer.getvalue())


def _as_text(cell: object) -> object:
    """An apostrophe keeps a spreadsheet from running a label as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def _encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")  # a label from a file's name may not be Unicode
