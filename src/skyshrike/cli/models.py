"""Opening the model that a command applies to a table."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skyshrike.errors import InputError

if TYPE_CHECKING:
    from skyshrike.methods.model import Model

ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A file from `train`.")]


def load_classifier(path: Path) -> "Model":
    from skyshrike.methods.model_file import load_model

    # LightGBM imports these if it can, which takes a second, and predicts without them.
    hidden = [name for name in ("sklearn", "pandas") if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        model = load_model(path)
    finally:
        for name in hidden:
            del sys.modules[name]
    if model.card.role != "classifier":
        raise InputError(
            f"{path}: its role is {model.card.role!r}, so it does not classify a table's rows;"
            " name a model from `train`"
        )
    return model
