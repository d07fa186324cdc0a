"""Model files of every method and role, changed and then given a checksum that holds."""

import hashlib
import json
from functools import cache
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save

import skyshrike
from tests.fuzz import scenes
from tests.fuzz.mutation import (
    FLOATS,
    INTEGERS,
    NOT_FINITE,
    mutated,
    mutated_document,
    mutated_text,
)
from tests.fuzz.trial import strict_json

TESTS = Path(__file__).parents[2]
FIXTURES = sorted(TESTS.glob("*/fixtures/**/*.safetensors"))
# The classifiers' columns under names that a capture supplies, so that a scan takes them.
AS_FLOWS = {
    "duration": "bytes_out",
    "rate": "bytes_back",
    "service": "protocol",
    "ports": "packets_out",
}
DTYPES = "bool", "uint8", "int8", "int32", "int64", "uint64", "float16", "float32", "float64"
FILES = 8


def fuzz(trial):
    for fixture in trial.choices(FIXTURES, k=FILES):
        path = trial.write("model.safetensors", damaged(trial, *opened(fixture)))
        with trial.may_refuse():
            model = skyshrike.load_model(path)
            trial.tally["models opened"] += 1
            judge(trial, model)
            use(trial, path, model.card.role)


@cache
def opened(path):
    with safe_open(path, framework="numpy") as file:
        document = json.loads(file.metadata()["skyshrike"])
        tensors = {name: file.get_tensor(name) for name in file.offset_keys()}
    del document["checksum"]
    if document["card"]["role"] == "classifier":
        for column in document["schema"]["columns"]:
            column["name"] = AS_FLOWS.get(column["name"], column["name"])
    return document, tensors


def damaged(chance, document, tensors):
    if chance.one_in(2):
        part = chance.choice(["card", "schema", "predictor", "predictor", "predictor"])
        document = document | mutated_document(chance, {part: document[part]})
    else:
        names = chance.choices(sorted(tensors), k=chance.choice([1, 1, 2]))
        tensors = tensors | {name: changed(chance, tensors[name]) for name in names}
    digest = hashlib.sha256(json.dumps(document).encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name} {tensor.dtype.str} {tensor.shape}".encode() + tensor.tobytes())
    content = save(tensors, {"skyshrike": json.dumps(document | {"checksum": digest.hexdigest()})})
    return mutated(chance, content) if chance.one_in(30) else content


@np.errstate(all="ignore")
def changed(chance, tensor):
    """In its values, shape or type."""
    if tensor.tobytes().startswith(b"tree\n") and not chance.one_in(8):  # LightGBM's text
        return np.frombuffer(mutated_text(chance, tensor.tobytes()), np.uint8)
    if chance.one_in(8):
        return tensor.astype(chance.choice(DTYPES))
    if chance.one_in(4) or not tensor.size:
        rows = np.atleast_1d(tensor)
        shapes = rows[1:], rows[:1], rows[:0], rows[..., 1:], rows.T, rows[None], rows.ravel()
        hollow = np.empty((1 << 40, 0), tensor.dtype)
        return chance.choice([*shapes, rows.repeat(2, 0), rows.repeat(2, -1), hollow]).copy()
    values = tensor.flatten()
    odd = [*FLOATS, *NOT_FINITE] if values.dtype.kind == "f" else [*INTEGERS[:-2], len(values)]
    at = slice(None) if chance.one_in(5) else chance.randrange(len(values))
    near = float(values.max()) + 1
    values[at] = np.array(chance.choice([*odd, near, chance.choice(values)])).astype(values.dtype)
    return values.reshape(tensor.shape)


def judge(chance, model):
    """Rows of every kind must get beliefs, and an explanation."""
    numbers = [None, 0, 1, 40, 900, 1e5, -1, 1e300]
    rows = [
        [chance.choice([*(one.categories or numbers), None]) for one in model.schema.columns]
        for _ in range(40)
    ]
    beliefs = model.beliefs(rows)
    assert (beliefs >= -1e-6).all()
    assert np.allclose(beliefs.sum(axis=1), 1, atol=0.01)
    model.explain(model.schema.rows(rows[:1]), orders=2).lines()


def use(trial, path, role):
    if role != "classifier" or trial.one_in(6):
        trial.scan(trial.write("scene.pcapng", scenes.everything(), 0), models=[path])
    if role == "feedback":
        trial.command("feedback", path, "--list")
    elif trial.one_in(4):
        strict_json(trial.command("explain", path, "--format", "json"))
    elif trial.one_in(2):
        form, out = trial.choice(["c", "json", "text"]), trial.folder / "export"
        trial.command("export", path, "--to", form, "--out", out)
        for written in out.glob("*.json"):
            strict_json(written.read_text())
