"""The static files of the listening pages."""

from pathlib import Path

from .. import bundled

PAGE_DIRECTORY = Path(__file__).parent / "page"


def list_page_files(index_name: str) -> dict[str, Path]:
    """Return each static file by URL path, with the page `index_name` as index.html."""
    paths = (*bundled.WEBUI_DIRECTORY.iterdir(), *PAGE_DIRECTORY.iterdir())
    return {path.name: path for path in paths} | {"index.html": PAGE_DIRECTORY / index_name}
