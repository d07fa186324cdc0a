"""skyshrike compare"""

import json
import signal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skyshrike.cli.messages import progress, say
from skyshrike.cli.models import Format, FormatOption, Task, class_cell, dropped_lines
from skyshrike.cli.options import output
from skyshrike.cli.signals import handled_by
from skyshrike.errors import InputError
from skyshrike.files import protect

if TYPE_CHECKING:
    import polars as pl

    from skyshrike.research.comparison import Comparison

INTERRUPTED = 130  # as a shell reports Ctrl-C
SPLITS, PREDICTIONS, RESULTS = SAVED = "splits.csv", "predictions.csv", "results.json"


def compare(
    table_file: Annotated[Path, typer.Argument(metavar="TABLE", help="Rows with their labels.")],
    test: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="Train on all of TABLE and test on this.")
    ] = None,
    method: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="A method, or your own module:Class; repeatable.  [default: all]"
        ),
    ] = None,
    seeds: Annotated[int, typer.Option(min=1, metavar="N", help="Runs of each method.")] = 3,
    group: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Keep rows that share it on one side.")
    ] = None,
    task: Annotated[Task | None, typer.Option(case_sensitive=False, help="As in `train`.")] = None,
    label: Annotated[str | None, typer.Option(metavar="COLUMN", help="As in `train`.")] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Save splits, predictions and results.")
    ] = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Train and score several methods on the same splits."""
    if test and group:
        raise InputError("--group shapes the splits, and --test needs none; give one of them")
    from skyshrike.methods.catalogue import METHODS
    from skyshrike.research.comparison import Comparison
    from skyshrike.research.contenders import named
    from skyshrike.research.design import pair_tables, split_table
    from skyshrike.tables import read_table

    contenders = {one.name: one for one in map(named, method or METHODS)}
    table = read_table(table_file, label=label, task=task and task.value)
    if test:
        design = pair_tables(table_file, table, test, range(seeds))
    else:
        design = split_table(table_file, table, range(seeds), group)
    for line in dropped_lines(table.dropped):
        say(line)
    for warning in design.warnings():
        say(f"warning: {warning}")
    if out:
        protect([table_file, test], *(out / name for name in SAVED))
        out.mkdir(parents=True, exist_ok=True)

    comparison = Comparison(design, list(contenders.values()))
    was_interrupted = _run(comparison)
    if comparison.results:
        _present(comparison, format, out)
    if was_interrupted:
        raise typer.Exit(INTERRUPTED)
    if not comparison.results:
        raise InputError(f"{table_file}: no method finished; see the reasons above")


def _run(comparison: "Comparison") -> bool:
    """Say whether Ctrl-C cut it short, which keeps the methods that have finished."""
    try:
        with handled_by(signal.default_int_handler, signal.SIGINT), progress(comparison.progress):
            for name in comparison.run():
                if name in comparison.failures:
                    say(f"warning: {name} failed: {comparison.failures[name]}")
    except KeyboardInterrupt:
        return True
    return False


def _present(comparison: "Comparison", format: Format, folder: Path | None) -> None:
    """Either half is done even if the other fails, as the fits may have taken hours."""
    document = json.dumps(comparison.to_dict())
    try:
        with output(None) as file:
            print(document if format == Format.JSON else "\n".join(comparison.lines()), file=file)
    finally:
        if folder:
            _save(comparison.design.sides(), folder / SPLITS)
            _save(comparison.predictions(), folder / PREDICTIONS)
            with output(folder / RESULTS) as file:
                print(document, file=file)


def _save(frame: "pl.DataFrame", path: Path) -> None:
    cells = [
        series.replace({text: class_cell(text) for text in series.unique()})
        for series in frame
        if not series.dtype.is_numeric()
    ]
    with output(path, "wb") as file:
        frame.with_columns(cells).write_csv(file)
