"""skyshrike predict"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skyshrike.cli.messages import progress, say
from skyshrike.cli.models import ModelFile, class_cell, load_classifier
from skyshrike.cli.options import output
from skyshrike.files import STANDARD_OUTPUT, protect
from skyshrike.words import counted

if TYPE_CHECKING:
    import polars as pl

    from skyshrike.methods.arrays import Label
    from skyshrike.methods.model import Model


def predict(
    model_file: ModelFile,
    table_file: Annotated[
        Path, typer.Argument(metavar="TABLE", help="CSV, TSV, Parquet or .mat (its data_te).")
    ],
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="A .parquet or .csv file, or - to print CSV.")
    ] = STANDARD_OUTPUT,
) -> None:
    """Write a prediction, and the belief in it, for each row of a table."""
    from skyshrike.pipeline.threads import read_ahead
    from skyshrike.sinks.table_file import write_csv, writer_for
    from skyshrike.tables import FeatureStream

    write = writer_for(out)
    protect([model_file, table_file], out)
    model = load_classifier(model_file)
    classes = [class_cell(name) if write is write_csv else name for name in model.schema.classes]
    stream = FeatureStream(model.schema, table_file)
    with output(out, "wb") as file, progress(lambda: (0, None, counted(stream.rows, "row")), file):
        write(_verdicts(model, classes, read_ahead(stream, 1)), file)

    for note in stream.notes:
        say(f"warning: {note}")
    say(f"predicted {counted(stream.rows, 'row')}")


def _verdicts(
    model: "Model", classes: list["Label"], frames: Iterable["pl.DataFrame"]
) -> Iterator["pl.DataFrame"]:
    import polars as pl

    for frame in frames:
        beliefs = model.beliefs(frame)
        predictions = pl.Series(classes).gather(beliefs.argmax(axis=1))
        yield pl.DataFrame({"prediction": predictions, "belief": beliefs.max(axis=1)})
