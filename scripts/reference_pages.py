"""Rewrite the docs pages that come from the code: python -m scripts.reference_pages"""

import inspect
from collections.abc import Iterable, Iterator
from pathlib import Path

from scripts.command_reference import commands
from scripts.python_reference import python_api
from skyshrike.detectors.catalogue import DETECTORS
from skyshrike.views.flows import columns as flows
from skyshrike.views.hosts.scopes import SOURCES
from skyshrike.views.links import columns as links
from skyshrike.views.mavlink import view as mavlink
from skyshrike.views.radio import view as radio
from skyshrike.views.schema import Column

DOCS = Path(__file__).parents[1] / "docs"
MARK = "<!-- Everything below is written by scripts/reference_pages.py. -->"


def table(columns: Iterable[Column]) -> Iterator[str]:
    yield "| Name | Unit | Meaning |\n|---|---|---|"
    yield from (f"| `{column.name}` | {column.unit} | {column.meaning} |" for column in columns)


def views() -> Iterator[str]:
    for name, view in (
        ("flows", flows.COLUMNS),
        ("hosts", SOURCES.columns),
        ("links", links.COLUMNS),
        ("radio", radio.COLUMNS),
        ("mavlink", mavlink.COLUMNS),
    ):
        yield f"\n## Columns of `{name}`\n"
        yield from table(view)


def detectors() -> Iterator[str]:
    for name, detector in DETECTORS.items():
        yield f"\n### `{name}`\n\n{inspect.getdoc(detector)}\n"
        yield f"Raises `{detector.kind}`, with reliability {detector.reliability}.\n"
        if detector.view == "links":
            yield "Its inputs are numeric columns of [`links`](features.md#columns-of-links)."
        else:
            yield from table(detector.inputs)


def pages() -> dict[Path, str]:
    """Each page as it should be, keeping the text above its mark."""
    parts = {
        DOCS / "commands.md": commands(),
        DOCS / "detectors.md": detectors(),
        DOCS / "features.md": views(),
        DOCS / "python.md": python_api(),
    }
    return {
        path: "\n".join([path.read_text().partition(MARK)[0] + MARK, *lines, ""])
        for path, lines in parts.items()
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text)
