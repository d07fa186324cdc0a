"""Write a tiny model of each method, and its beliefs: python -m scripts.format_fixtures

The files stand for those that users have, so one that exists is left alone. Run this when a
method or a format number is added.
"""

import json

from skyshrike.methods.catalogue import METHODS
from skyshrike.methods.model_file import FORMAT
from tests.methods.published import FIXTURES
from tests.methods.tables import flows, quick


def main() -> None:
    folder = FIXTURES / f"format-{FORMAT}"
    folder.mkdir(exist_ok=True)
    rows = [*flows(6, seed=1)[0].rows(), (None, 900.0, "unseen", None)]
    for method in METHODS:
        path = folder / f"{method}.safetensors"
        if not path.exists():
            estimator = quick(method).fit(*flows())
            estimator.save(path)
            expected = {"rows": rows, "beliefs": estimator.model_.beliefs(rows).tolist()}
            path.with_suffix(".json").write_text(json.dumps(expected) + "\n")
            print(f"wrote {path}")


if __name__ == "__main__":
    main()
