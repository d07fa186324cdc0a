"""The model file: safetensors, with one JSON document as its metadata. Loading runs no code."""

import hashlib
import json
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from skyshrike.errors import InputError, within
from skyshrike.files import replacing
from skyshrike.methods.catalogue import METHODS
from skyshrike.methods.model import Card, Model
from skyshrike.methods.schema import Schema

FORMAT = 1
# One key only: safetensors writes several in an order that changes from run to run.
METADATA_KEY = "skyshrike"


def save_model(model: Model, path: Path | str) -> None:
    """Write `model`. The same model always gives the same bytes."""
    tensors: dict[str, np.ndarray] = {}

    def set_aside(value: Any) -> Any:
        if isinstance(value, np.generic):  # a grid search leaves these among the settings
            return value.item()
        name = f"{len(tensors):04}"
        tensors[name] = np.ascontiguousarray(value)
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
        # A sound checksum shows only that the file is as its writer left it.
        except (SafetensorError, ValueError, TypeError, LookupError, RecursionError) as error:
            raise InputError("damaged, or not a model file; copy or train it again") from error


def _load(path: Path) -> Model:
    path.open("rb").close()  # safetensors reports a folder or a refusal under another name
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

    card, schema = (
        msgspec.convert(document["card"], Card),
        msgspec.convert(document["schema"], Schema),
    )
    if card.method not in METHODS:
        raise InputError(f"method {card.method!r} is unknown to this version; upgrade skyshrike")
    kind = METHODS[card.method].predictor_class()
    predictor = msgspec.convert(document["predictor"], kind, dec_hook=lambda _, name: tensors[name])
    predictor.check(schema)
    typical = tensors[document["typical"]].reshape(len(schema.classes), len(schema.columns))
    return Model(card, schema, predictor, typical)


def _checksum(document: dict[str, Any], tensors: dict[str, np.ndarray]) -> str:
    digest = hashlib.sha256(json.dumps(document).encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name} {tensor.dtype.str} {tensor.shape}".encode() + tensor.tobytes())
    return digest.hexdigest()
