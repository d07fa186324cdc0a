"""Write a tiny model of each method, and its beliefs: python -m scripts.format_fixtures

The files stand for those that users have, so one that exists is left alone. Run this when a
method or a format number is added.
"""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import skyshrike
from skyshrike.methods.catalogue import METHODS
from skyshrike.methods.model import Model
from skyshrike.methods.model_file import BASELINE, FORMAT, save_model
from tests.baseline.depot import ordinary
from tests.methods.published import FIXTURES
from tests.methods.tables import flows, quick
from tests.traffic import capture

PAPER_FORMS = "ebrb", "flbs", "dbn-rules"  # their files hold other parts than the defaults' do
WINDOWS = [
    ("source", 300, 0, 300, 1, 1, 0, 1500, 120_000, 300_000),  # busier than usual
    ("source", 300, 300, 300, 1, 300, 0, 300, 12_000, 12_000),  # a port scan
    ("target", 12, 0, 12, 3, 1, 0, 60, 5000, 12_000),
]


def main() -> None:
    folder = FIXTURES / f"format-{FORMAT}"
    folder.mkdir(exist_ok=True)
    rows = [*flows(6, seed=1)[0].rows(), (None, 900.0, "unseen", None)]
    for method in METHODS:
        path = folder / f"{method}.safetensors"
        if not path.exists():
            write(path, quick(method).fit(*flows()).model_, rows)
    for method in PAPER_FORMS:
        path = folder / f"{method}-paper.safetensors"
        if not path.exists():
            write(path, quick(method, preset="paper").fit(*flows()).model_, rows)
    path = folder / f"{BASELINE}.safetensors"
    if not path.exists():
        with TemporaryDirectory() as scratch:
            model = skyshrike.learn(capture(Path(scratch), ordinary(0, 300)))
        write(path, model, WINDOWS)


def write(path: Path, model: Model, rows: list[tuple]) -> None:
    save_model(model, path)
    expected = {"rows": rows, "beliefs": model.beliefs(rows).tolist()}
    path.with_suffix(".json").write_text(json.dumps(expected) + "\n")
    print(f"wrote {path}")


if __name__ == "__main__":
    main()
