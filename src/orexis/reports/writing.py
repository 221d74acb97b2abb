"""`write_report`: a result as one self-contained page, with its figures, tables and JSON beside it."""

import base64
import csv
import io
import os
from collections.abc import Sequence
from pathlib import Path

import jinja2
from matplotlib import style
from matplotlib.figure import Figure

from orexis.core import VERSION
from orexis.core.result import Result
from orexis.reports.canvas import STYLE
from orexis.reports.folder import write_files
from orexis.reports.page import Row
from orexis.reports.pages import page_of


def write_report(result: Result, folder: str | os.PathLike[str]) -> Path:
    """Writes the report of any command's result into `folder`, and gives the page's path."""
    with style.context(STYLE, after_reset=True):
        page = page_of(result)
        files = {"result.json": f"{result.to_json()}\n".encode()}
        for stem, figure in filter(None, (section.figure for section in page.sections)):
            files |= {f"{stem}.{kind}": _drawn(figure, kind) for kind in ("svg", "png")}
    files |= {f"{stem}.csv": _csv(rows) for stem, rows in page.tables.items() if rows}

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("orexis.reports", "."), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    html = templates.get_template("page.html").render(
        page=page, version=VERSION, embedded=lambda stem: base64.b64encode(files[f"{stem}.svg"]).decode()
    )
    folder = Path(os.path.expanduser(folder))
    write_files(folder, files | {"report.html": html.encode()})
    return folder / "report.html"


def _drawn(figure: Figure, kind: str) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format=kind, dpi=160, metadata={"Date": None})
    return buffer.getvalue()


def _csv(rows: Sequence[Row]) -> bytes:
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    writer.writerow(rows[0])
    writer.writerows([_as_text(cell) if isinstance(cell, str) else cell for cell in row.values()] for row in rows)
    return buffer.getvalue().encode()


def _as_text(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from running a label as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
