"""The model file: safetensors, with one JSON document as its metadata. Loading runs no code."""

import hashlib
import json
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import msgspec
import numpy as np
from safetensors import safe_open
from safetensors.numpy import save

from skyshrike.errors import InputError, within
from skyshrike.files import replacing
from skyshrike.methods.arrays import check_distinct
from skyshrike.methods.catalogue import METHODS
from skyshrike.methods.model import Card, Model
from skyshrike.methods.schema import Schema

FORMAT = 1
# One key only: safetensors writes several in an order that changes from run to run.
METADATA_KEY = "skyshrike"
BASELINE = "baseline"  # a method and a role; `learn` makes it, so it has no estimator
MOST_BYTES = 1 << 30


def save_model(model: Model, path: Path | str) -> None:
    """Write `model`. The same model always gives the same bytes."""
    tensors: dict[str, np.ndarray] = {}

    def set_aside(value: Any) -> Any:
        if isinstance(value, np.generic):  # a grid search leaves these among the settings
            return value.item()
        name = f"{len(tensors):04}"
        tensors[name] = np.asarray(value, order="C")
        return name

    document = {"format": FORMAT} | msgspec.to_builtins(model, enc_hook=set_aside)
    document["checksum"] = _checksum(document, tensors)
    with replacing(Path(path)) as scratch:
        scratch.write_bytes(save(tensors, {METADATA_KEY: json.dumps(document)}))


def load_model(path: Path | str) -> Model:
    """Open a model file, or raise an InputError that says why it cannot be used."""
    with within(path):
        try:
            return _load(Path(path))
        except InputError:
            raise
        except OSError as error:
            raise InputError(f"{error.strerror or error}; name a model file") from error
        # A sound checksum shows only that the file is as its writer left it. It may hold anything,
        # and each library that then meets it has exceptions of its own.
        except Exception as error:
            raise InputError("damaged, or not a model file; copy or train it again") from error


def _load(path: Path) -> Model:
    path.open("rb").close()  # safetensors reports a folder or a refusal under another name
    if (size := path.stat().st_size) > MOST_BYTES:
        raise InputError(f"over {MOST_BYTES >> 30} GiB; check that it is the file you meant")
    with safe_open(path, framework="numpy") as file:
        text = (file.metadata() or {}).get(METADATA_KEY)
        if text is None:
            raise InputError("another program's safetensors file; name a skyshrike model")
        document = json.loads(text)
        if document["format"] > FORMAT:
            raise InputError(
                f"model format {document['format']} is newer than {FORMAT}; upgrade skyshrike"
            )
        tensors = {name: file.get_tensor(name) for name in file.offset_keys()}
    if document.pop("checksum") != _checksum(document, tensors):
        raise InputError("damaged, as its checksum does not match; copy or train it again")
    if any(length > size for tensor in tensors.values() for length in tensor.shape):
        raise ValueError("an empty array takes no room, however many rows it declares")

    card = msgspec.convert(document["card"], Card)
    if card.role != "feedback":  # whose card holds incidents, and is never printed
        json.dumps(card.settings, allow_nan=False)  # `explain` prints them as JSON
    kind = _predictor_class(card.method)
    model = Model(
        card,
        msgspec.convert(document["schema"], Schema),
        msgspec.convert(document["predictor"], kind, dec_hook=lambda _, name: tensors[name]),
        tensors[document["typical"]],
    )
    with np.errstate(all="ignore"):
        _check_schema(model.schema, model.typical)
        model.predictor.check(model.schema)
        _try_out(model)
    return model


def _predictor_class(method: str) -> Any:
    if method == BASELINE:
        return resolve_name("skyshrike.methods.baseline.predictor:Baseline")
    if method not in METHODS:
        raise InputError(f"method {method!r} is unknown to this version; upgrade skyshrike")
    return METHODS[method].predictor_class()


def _check_schema(schema: Schema, typical: np.ndarray) -> None:
    check_distinct("column", schema.names)
    check_distinct("class", schema.classes)
    if len(schema.classes) < 2 or not schema.columns:
        raise ValueError("a model reads a column, and tells two classes apart")
    if (typical.shape, typical.dtype) != ((len(schema.classes), len(schema.columns)), np.float64):
        raise ValueError("each class has one typical row")
    for column, values in zip(schema.columns, typical.T, strict=True):
        if column.categories is not None:
            check_distinct("category", column.categories)
            if not np.isin(values[~np.isnan(values)], range(len(column.categories))).all():
                raise ValueError("a typical value is not among its column's categories")


def _try_out(model: Model) -> None:
    """Arrays that do not fit together should fail now, not halfway through a table."""
    beliefs = model.predictor.beliefs(model.typical.copy())
    model.describe()
    if beliefs.shape != (len(model.typical),) * 2 or not np.allclose(beliefs.sum(axis=1), 1, 1e-3):
        raise ValueError("the beliefs are not shares of the classes")


def _checksum(document: dict[str, Any], tensors: dict[str, np.ndarray]) -> str:
    digest = hashlib.sha256(json.dumps(document).encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name} {tensor.dtype.str} {tensor.shape}".encode() + tensor.tobytes())
    return digest.hexdigest()
