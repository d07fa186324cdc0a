"""skyshrike train"""

import signal
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from skyshrike.cli.messages import progress, say
from skyshrike.cli.models import Task, dropped_lines
from skyshrike.cli.options import output
from skyshrike.cli.signals import handled_by, leave
from skyshrike.errors import InputError, check_known, within
from skyshrike.files import check_writable, protect
from skyshrike.methods.catalogue import METHODS
from skyshrike.sinks.plain import printable
from skyshrike.words import counted

if TYPE_CHECKING:
    from skyshrike.methods.estimator import Estimator
    from skyshrike.methods.progress import Progress
    from skyshrike.tables import Table


def _name(purpose: str) -> object:
    return typer.Option(metavar="NAME", help=purpose)


def _rate(text: str) -> float:
    with suppress(ValueError):
        rate = float(text.strip().removesuffix("%")) / (100 if "%" in text else 1)
        if 0 <= rate < 1:
            return rate
    raise typer.BadParameter(
        f"{text!r} is no share of normal rows; write one percent as 0.01 or 1%"
    )


def train(
    table_file: Annotated[
        Path, typer.Argument(metavar="TABLE", help="CSV, TSV, Parquet or .mat (its data_tr).")
    ],
    out: Annotated[Path, typer.Option(metavar="MODEL", help="Write the model here.")],
    method: Annotated[str, _name(f"One of {', '.join(METHODS)}.")] = "fused",
    false_alarm_rate: Annotated[
        float | None,
        typer.Option(
            parser=_rate,
            metavar="RATE",
            help="Of normal rows, for fused: 0.002 or 0.2%.  [default: 1%, adapted to the table]",
        ),
    ] = None,
    unknown: Annotated[
        bool,
        typer.Option(help="For fused: say unknown of what is like no known attack, or guess."),
    ] = True,
    task: Annotated[
        Task | None,
        typer.Option(
            case_sensitive=False,
            help="Normal against the rest, or each class.  [default: what the labels tell]",
        ),
    ] = None,
    label: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="What to learn.  [default: found by name]")
    ] = None,
    seed: Annotated[
        int, typer.Option(min=0, max=2**32 - 1, metavar="N", help="Of every random draw.")
    ] = 0,
    preset: Annotated[str, _name("default, or paper for the method as published.")] = "default",
    optimiser: Annotated[str | None, _name("What searches.  [default: the method's own]")] = None,
    budget: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Candidates that the search may try.")
    ] = None,
) -> None:
    """Learn a model from a labelled table. Ctrl-C keeps the best one so far."""
    protect([table_file], out)
    check_writable(out)
    from skyshrike.detectors.intrusion.finder import features_version
    from skyshrike.methods.model_file import save_model
    from skyshrike.methods.progress import Progress
    from skyshrike.research.attack_types import names_an_attack
    from skyshrike.research.contenders import teach
    from skyshrike.research.dataset import Dataset
    from skyshrike.tables import read_table

    estimator = _estimator(
        method.lower(),
        preset=preset.lower(),
        random_state=seed,
        optimiser=optimiser and optimiser.lower(),
        budget=budget,
        false_alarm_rate=false_alarm_rate,
    )
    with progress(lambda: (0, None, "reading")):
        table = read_table(table_file, label=label, task=task and task.value)
        data = Dataset.to_learn(table, table_file)
    with within(f"{table_file}: by column {table.label!r}"):
        data.check_learnable()
    if unknown and "unknown" in estimator.get_params():
        estimator.set_params(unknown=task == Task.CATEGORY or names_an_attack(set(data.labels)))
    for line in _account(table):
        say(line)

    state = Progress()
    stop = partial(_stop, state)
    with handled_by(stop, signal.SIGINT), progress(lambda: (state.share, 1, state.stage)):
        teach(estimator, data, progress=state)
    model = estimator.model_
    if promise := model.predictor.promise():
        say(promise)
    card = replace(
        model.card,
        task=table.task,
        label=table.label,
        columns=table.columns,
        features_version=features_version(model.schema.names),
    )
    save_model(replace(model, card=card), out)
    names = ", ".join(map(str, model.schema.classes))
    ending = ", stopped early" if state.is_stopping else ""
    with output(None) as file:
        print(printable(f"Wrote {out}: {model.card.method}{ending}; classes {names}"), file=file)


def _estimator(method: str, **options: Any) -> "Estimator":
    from skyshrike.optimisers import OPTIMISERS

    check_known("method", method, METHODS)
    estimator = METHODS[method].estimator_class()()
    given = {name: value for name, value in options.items() if value is not None}
    if foreign := sorted(given.keys() - estimator.get_params()):
        lack = "budget for false alarms" if foreign[0] == "false_alarm_rate" else "search"
        option = foreign[0].replace("_", "-")
        raise InputError(f"{method} has no {lack}; leave out --{option}, or change --method")
    check_known("preset", given["preset"], estimator.presets)
    if "optimiser" in given:
        check_known("optimiser", given["optimiser"], OPTIMISERS)
        if not given.get("budget", estimator.presets[given["preset"]].budget):
            say(f"warning: --optimiser does nothing while {method}'s budget is 0; give a --budget")
    return estimator.set_params(**given)


def _account(table: "Table") -> Iterator[str]:
    rows, features = table.features.shape
    layout = f" ({table.layout})" if table.layout else ""
    yield (
        f"read {counted(rows, 'row')} of {counted(features, 'feature')}{layout};"
        f" task {table.task}, from column {table.label!r}"
    )
    yield from dropped_lines(table.dropped)
    yield from (f"warning: {note}" for note in table.notes)


def _stop(state: "Progress", signal_number: int, _frame: object) -> None:
    if state.is_stopping:
        leave(signal_number)
    state.is_stopping = True
    say("stopping with the best model so far; Ctrl-C again discards it")
