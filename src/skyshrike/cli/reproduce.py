"""skyshrike reproduce"""

import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skyshrike.cli.messages import progress, say
from skyshrike.cli.models import Format, FormatOption
from skyshrike.cli.options import output
from skyshrike.errors import InputError

if TYPE_CHECKING:
    from skyshrike.research.papers.bench import Bench, Paper
    from skyshrike.research.papers.findings import Finding

QUICK_NOTE = "QUICK FORM: few rows and brief training. Its figures are not comparable with any."


def reproduce(
    name: Annotated[
        str, typer.Argument(metavar="PAPER", help="ebrb, drl-bwo, mfsosae, flbs or dbn-rules.")
    ],
    data: Annotated[Path, typer.Option(metavar="DIR", help="Where the published tables are.")],
    quick: Annotated[
        bool, typer.Option("--quick", help="Only check that it runs, in seconds.")
    ] = False,
    format: FormatOption = Format.TABLE,
) -> None:
    """Run a paper's protocol, and print our figures beside the published ones."""
    if not data.is_dir():
        raise InputError(f"{data}: not a folder; give --data the folder with the tables")
    from skyshrike.research.papers import paper_of
    from skyshrike.research.papers.bench import Bench
    from skyshrike.research.papers.findings import Note, as_document

    paper = paper_of(name.lower())
    opening = [Note(paper.citation), Note(QUICK_NOTE)] if quick else [Note(paper.citation)]
    with output(None) as file:
        # JSON comes only at the end, so its rows are shown meanwhile on standard error.
        shown = sys.stderr if format == Format.JSON else file
        findings = []
        for finding in _running(paper, Bench(data, quick), opening):
            print(*finding.lines(), sep="\n", file=shown, flush=True)
            findings.append(finding)
        if format == Format.JSON:
            document = {"paper": name.lower(), "quick": quick} | as_document(findings)
            print(json.dumps(document), file=file)


def _running(paper: "Paper", bench: "Bench", opening: Sequence["Finding"]) -> Iterator["Finding"]:
    """The bar is gone whenever a finding is printed."""
    findings = paper.reproduce(bench)
    first = next(findings)  # unusable data fails here, before anything is printed
    if not bench.is_quick:
        say(f"this takes about {paper.duration} on two cores; --quick takes seconds")
    yield from [*opening, first]
    while True:
        with progress(lambda: bench.progress):
            finding = next(findings, None)
        if finding is None:
            return
        yield finding
