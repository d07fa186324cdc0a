"""One new file and one line in the catalogue make a method that every command knows."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl

import skyshrike
from tests.methods.published import FIXTURES
from tests.methods.tables import flows

LINE = '    "centroids": Method("centroids:Centroids", "centroids:CentroidClassifier"),\n'
SCRIPT = """
import sys
from skyshrike import methods
from skyshrike.cli.commands import app
for arguments in sys.argv[1:]:
    app(arguments.split(), standalone_mode=False)
print(methods.CentroidClassifier(logged=False))
"""


def run(*commands):
    return subprocess.check_output([sys.executable, "-c", SCRIPT, *commands], text=True)


def test_one_file_and_one_line(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # `python -c` imports from here first
    shutil.copytree(Path(skyshrike.__file__).parent, "skyshrike")
    shutil.copy(FIXTURES / "centroids.py", "skyshrike/methods")
    catalogue = Path("skyshrike/methods/catalogue.py")
    catalogue.write_text(catalogue.read_text().removesuffix("}\n") + LINE + "}\n")
    table, labels = flows()
    table.with_columns(label=labels).write_csv("flows.csv")

    said = run(
        "train --help",
        "train flows.csv --method centroids --out model",
        "compare flows.csv --method centroids --seeds 1 --out results",
    )
    assert "fused, centroids." in " ".join(said.split())
    results = json.loads(Path("results/results.json").read_text())
    assert results["methods"]["centroids"]["accuracy"] > 0.97

    said = run("predict model flows.csv --out out.csv", "explain model", "evaluate model flows.csv")
    assert (pl.read_csv("out.csv")["prediction"] == labels).mean() > 0.97
    assert "The nearest of 3 mean rows." in said
    assert said.endswith("CentroidClassifier(logged=False)\n")
