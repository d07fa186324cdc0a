"""What the commands on tables share: their options, and opening a model."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skyshrike.errors import InputError
from skyshrike.sinks.plain import inert, printable

if TYPE_CHECKING:
    from skyshrike.methods.arrays import Label
    from skyshrike.methods.model import Model


class Task(StrEnum):
    BINARY = "binary"
    CATEGORY = "category"


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"


FormatOption = Annotated[Format, typer.Option(case_sensitive=False, help="How to print results.")]
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A file from `train`.")]


def load_classifier(path: Path, or_baseline: bool = False) -> "Model":
    from skyshrike.methods.model_file import BASELINE, load_model

    try:
        # LightGBM imports these if it can, which takes a second, and predicts without them.
        with _unimportable("sklearn", "pandas"):
            model = load_model(path)
    except InputError:  # a method whose halves share a file does need them
        model = load_model(path)
    if model.card.role != "classifier" and not (or_baseline and model.card.role == BASELINE):
        raise InputError(
            f"{path}: its role is {model.card.role!r}, so it does not classify a table's rows;"
            " name a model from `train`"
        )
    return model


@contextmanager
def _unimportable(*modules: str) -> Iterator[None]:
    hidden = [name for name in modules if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        yield
    finally:
        for name in hidden:
            del sys.modules[name]


def class_cell(name: "Label") -> str:
    """A class's name came from a file, so it must not run in a spreadsheet. -1 cannot."""
    text = printable(str(name))
    return text if re.fullmatch(r"[-+][\d.]+", text) else inert(text)


def dropped_lines(reasons: dict[str, str]) -> Iterator[str]:
    for reason in dict.fromkeys(reasons.values()):
        names = [repr(name) for name, why in reasons.items() if why == reason]
        yield f"dropped {', '.join(names)} ({reason})"
