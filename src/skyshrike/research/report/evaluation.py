"""Filling the template for a model's evaluation."""

from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from skyshrike.methods.model import Model
from skyshrike.research.evaluation import CLASS_FIGURES, Evaluation, class_figures
from skyshrike.research.report.curves import curves, plot
from skyshrike.research.text import TITLES, percent, span
from skyshrike.sinks.page import COLOURS, render
from skyshrike.words import counted


def evaluation_page(
    evaluation: Evaluation, model: Model, model_file: Path, table: Path, warnings: Sequence[str]
) -> str:
    drawn, card = curves(evaluation), model.card
    about = {
        "Model": f"{model_file.name}: {card.method}, seed {card.seed}",
        "Settings": ", ".join(f"{name} = {value}" for name, value in card.settings.items()),
        "Table": f"{table.name}: {counted(evaluation.confusion.rows, 'row')}",
        "Features": ", ".join(model.schema.names),
        "Version": f"skyshrike {version('skyshrike')}",
    }
    return render(
        "research/report/evaluation.html",
        title=f"{model_file.name} on {table.name}",
        warnings=warnings,
        evaluation=evaluation,
        classes=class_figures(evaluation.confusion),
        curves=drawn,
        roc=plot([curve.roc for curve in drawn], "False positives", "Recall"),
        precision_recall=plot(
            [curve.precision_recall for curve in drawn], "Recall", "Precision", "steps-post"
        ),
        about=about,
        colours=COLOURS,
        figure_keys=CLASS_FIGURES,
        titles=TITLES,
        percent=percent,
        span=span,
    )
