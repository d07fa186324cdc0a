"""skyshrike evaluate"""

import json
from pathlib import Path
from typing import Annotated

import typer

from skyshrike.cli.messages import say
from skyshrike.cli.models import Format, FormatOption, ModelFile, load_classifier
from skyshrike.cli.options import output
from skyshrike.errors import InputError, within
from skyshrike.files import STANDARD_OUTPUT, protect


def evaluate(
    model_file: ModelFile,
    table_file: Annotated[Path, typer.Argument(metavar="TABLE", help="Rows with their labels.")],
    format: FormatOption = Format.TABLE,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write a page with curves (HTML).")
    ] = None,
) -> None:
    """Score a model on a labelled table."""
    from skyshrike.research.evaluation import Evaluation
    from skyshrike.tables import read_for

    protect([model_file, table_file], report)
    model = load_classifier(model_file)
    table = read_for(model, table_file)
    with within(table_file):
        if table.labels is None:
            raise InputError("no labels to score against; use `predict` for unlabelled rows")
        known = tuple(map(str, model.schema.classes))
        labels = table.labels.to_numpy().astype(str)
        evaluation = Evaluation(labels, model.beliefs(table.features), known)
    warnings = [*table.notes, *evaluation.warnings]

    if report:
        from skyshrike.research.report.evaluation import evaluation_page

        with output(report) as file:
            file.write(evaluation_page(evaluation, model, model_file, table_file, warnings))
    if report != STANDARD_OUTPUT:
        with output(None) as file:
            if format == Format.JSON:
                print(json.dumps(evaluation.to_dict()), file=file)
            else:
                print(*evaluation.lines(), sep="\n", file=file)
    for warning in warnings:
        say(f"warning: {warning}")
