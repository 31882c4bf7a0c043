"""Reports: one self-contained HTML page, with each of its tables as a CSV file beside it."""

import base64
import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from html import escape, unescape
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure

from ..io import input_registry, storage, tables

PAGE_NAME = "report.html"
MAX_EXPANDED_ROWS = 15  # longer tables start collapsed
MAX_FIGURE_HEIGHT_INCHES = 60
_TABLE_FILE_PATTERN = re.compile(r"<summary>(\w+\.csv)</summary>")
_SOURCE_ID_PATTERN = re.compile(r'<meta name="source-id" content="([^"]*)">')
_STYLE = """
body { max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
body { font: 17px/1.5 system-ui, sans-serif; color: #14211f }
h2 { margin-top: 2.2rem; border-bottom: 2px solid #0a5750 } img { max-width: 100% }
.banner { padding: .7rem 1rem; border: 2px solid #a34d06; background: #fff3e0; font-weight: 600 }
details { overflow-x: auto; margin: .8rem 0 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .2rem .7rem; border-bottom: 1px solid #ccd; text-align: left }
"""


class Report:
    """Builder of a report. All text is HTML-escaped.

    Parameters
    ----------
    title
        The page's title.
    simulated
        For simulated data, the text of a banner. Every figure and CSV table is then marked too.
    source_id
        Identifies the data that the report describes; `read_source_id` returns it.
    """

    def __init__(self, title: str, simulated: str | None = None, source_id: str = "") -> None:
        self._title = title
        self._is_simulated = bool(simulated)
        self._source_id = source_id
        self._fragments = [f"<h1>{escape(title)}</h1>"]
        self._csv_by_name: dict[str, str] = {}
        if simulated:
            self._fragments.append(f'<p class="banner">{escape(simulated)}</p>')

    def add_section(self, title: str, *paragraphs: str) -> None:
        """Append a heading and paragraphs of plain text."""
        self._fragments.append(f"<h2>{escape(title)}</h2>")
        self.add_paragraphs(*paragraphs)

    def add_paragraphs(self, *paragraphs: str) -> None:
        """Append paragraphs of plain text."""
        self._fragments += [f"<p>{escape(text)}</p>" for text in paragraphs]

    def add_table(self, name: str, frame: Any) -> None:
        """Append the pandas DataFrame `frame`, without its index. It is also `name`.csv."""
        columns = [str(column) for column in frame.columns]
        rows = [[_round_cell(cell) for cell in row] for row in frame.itertuples(index=False)]
        if self._is_simulated:
            csv_text = tables.to_csv([*columns, "data"], [[*row, "simulated"] for row in rows])
        else:
            csv_text = tables.to_csv(columns, rows)
        self._csv_by_name[name] = csv_text
        body = _format_row("th", columns) + "".join(_format_row("td", row) for row in rows)
        start_tag = "<details open>" if len(rows) <= MAX_EXPANDED_ROWS else "<details>"
        self._fragments.append(
            f"{start_tag}<summary>{name}.csv</summary><table>{body}</table></details>"
        )

    @contextmanager
    def add_figure(self, description: str, width: float, height: float) -> Iterator[Figure]:
        """Yield an empty figure, and append it as an image when the block ends.

        Parameters
        ----------
        description
            The figure's title and alternative text.
        width, height
            Its size in inches.
        """
        with mpl.rc_context(
            {"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}
        ):
            figure = Figure((width, min(height, MAX_FIGURE_HEIGHT_INCHES)), layout="constrained")
            yield figure
            figure.suptitle(f"{description} (simulated)" if self._is_simulated else description)
            png = io.BytesIO()
            figure.savefig(png, format="png", dpi=95)
        url = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
        self._fragments.append(f'<p><img alt="{escape(description)}" src="{url}"></p>')

    def write(self, output_directory: Path, overwrite: bool = False) -> Path:
        """Write the page and its tables.

        Parameters
        ----------
        output_directory
            Created if necessary.
        overwrite
            Replace an existing report. Its tables that this report lacks are deleted; files that
            were not part of it are kept.

        Returns
        -------
        Path
            The HTML page.

        Raises
        ------
        InputError
            If an output exists and `overwrite` is false, or if it is an input of the command.
        """
        paths = list_report_files(output_directory, self._csv_by_name)
        previous_names = _TABLE_FILE_PATTERN.findall(_read_page(output_directory))
        stale_paths = {output_directory / name for name in previous_names}.difference(paths)
        input_registry.check_outputs([*paths, *stale_paths], overwrite)
        for name, text in self._csv_by_name.items():
            storage.write_bytes(output_directory / f"{name}.csv", text.encode())
        for path in stale_paths:
            path.unlink(missing_ok=True)
        page = (
            '<!doctype html><html lang="en"><meta charset="utf-8">'
            '<meta name="viewport" content="width=device-width">'
            f'<meta name="source-id" content="{escape(self._source_id)}">'
            f"<title>{escape(self._title)}</title><style>{_STYLE}</style>"
            f"<main>{''.join(self._fragments)}</main></html>"
        )
        storage.write_bytes(output_directory / PAGE_NAME, page.encode())
        return output_directory / PAGE_NAME


def list_report_files(output_directory: Path, table_names: Iterable[str]) -> list[Path]:
    """Return the paths of the page and the CSV files of a report with these tables."""
    return [output_directory / name for name in (PAGE_NAME, *(f"{n}.csv" for n in table_names))]


def read_source_id(output_directory: Path) -> str | None:
    """Return the `source_id` of the report in `output_directory`, or None if it has none."""
    match = _SOURCE_ID_PATTERN.search(_read_page(output_directory))
    return unescape(match[1]) if match else None


def _read_page(output_directory: Path) -> str:
    path = output_directory / PAGE_NAME
    return path.read_text("utf-8", errors="replace") if path.is_file() else ""


def _round_cell(cell: object) -> object:
    if not isinstance(cell, float):
        return cell
    return "" if math.isnan(cell) else round(cell, 3)


def _format_row(tag: str, cells: Sequence[object]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"
