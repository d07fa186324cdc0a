"""The model file: safetensors, with one JSON document as its metadata. Loading runs no code."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from skyshrike.errors import InputError, within
from skyshrike.files import replacing
from skyshrike.methods.arrays import Floats
from skyshrike.methods.ebrb import storage
from skyshrike.methods.ebrb.explanation import Explanation
from skyshrike.methods.ebrb.rule_base import RuleBase

FORMAT = 1
METHOD = "ebrb"
# One key only: safetensors writes several in an order that changes from run to run.
METADATA_KEY = "skyshrike"


class ModelCard(msgspec.Struct, frozen=True):
    """What a model is for, what it reads and how it was made."""

    format: int
    method: str
    role: str
    features_version: int | None
    features: tuple[str, ...]
    settings: dict[str, Any]
    seed: int | None


@dataclass(frozen=True)
class Model:
    """A loaded model file."""

    card: ModelCard
    predictor: RuleBase

    def beliefs(self, rows: Any) -> Floats:
        return self.predictor.beliefs(rows)

    def predict(self, rows: Any) -> np.ndarray:
        return self.predictor.predict(rows)

    def explain(self, row: Any) -> Explanation:
        return self.predictor.explain(row)


def save_model(
    model: RuleBase,
    path: Path | str,
    *,
    role: str = "classifier",
    features_version: int | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int | None = None,
) -> None:
    """Write `model`. The same arguments always give the same bytes."""
    card = ModelCard(
        FORMAT, METHOD, role, features_version, model.features, dict(settings or {}), seed
    )
    outline, tensors = storage.pack(model)
    document = _plain(card) | {"outline": _plain(outline)}
    msgspec.convert(document, ModelCard)  # refuse now what loading would refuse later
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
    card = msgspec.convert(document, ModelCard)
    if card.method != METHOD:
        raise InputError(f"method {card.method!r} is unknown to this version; upgrade skyshrike")
    return Model(card, storage.unpack(document["outline"], tensors, card.features))


def _plain(value: object) -> Any:
    """Reduce to JSON's types; a grid search leaves NumPy scalars among the settings."""
    return msgspec.to_builtins(value, enc_hook=lambda scalar: scalar.item())


def _checksum(document: dict[str, Any], tensors: dict[str, np.ndarray]) -> str:
    digest = hashlib.sha256(json.dumps(document).encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name} {tensor.dtype.str} {tensor.shape}".encode() + tensor.tobytes())
    return digest.hexdigest()
