import gzip
import json
import sys
from pathlib import Path

import pytest

from benchmarks import methods as benchmark


@pytest.fixture
def quick(results, shared_data):
    """The paper's document, and the first row of each name. One-vs-rest never stands alone."""

    def run(paper, folder=""):
        found = results("reproduce", paper, "--data", shared_data / folder, "--quick")
        assert found["quick"]
        assert "not comparable" in found["notes"][1]
        rows = [row for section in found["sections"] for row in section["rows"]]
        for row in rows:
            assert "one_vs_rest_accuracy" not in row["ours"].keys() - row["published"]
        return found, {row["name"]: row for row in reversed(rows)}

    return run


def test_ebrb(command, shared_data):
    printed = command("reproduce", "ebrb", "--data", shared_data / "tables/uav-wifi", "--quick").out
    rows = [line.split() for line in printed.splitlines() if line.startswith("EBRB, our default")]
    assert [row[5] for row in rows] == ["99.6%", "99.82%", "99.94%", "99.95%", "-"]
    assert all(float(row[4].strip(">%")) > 97 for row in rows)
    assert "not comparable" in printed
    assert "DUPLICATES" not in printed


def test_drl_bwo(quick):
    found, rows = quick("drl-bwo", "tables")
    ours = found["sections"][-1]["rows"][0]["ours"]
    assert ours["accuracy"] > 0.8
    assert ours["one_vs_rest_accuracy"] == pytest.approx(1 - 2 * (1 - ours["accuracy"]) / 5)
    assert {"without reinforcement", "without pretraining", "AdaBoost"} < rows.keys()
    assert "KDDTest+" in found["sections"][-2]["title"]


def test_mfsosae(quick):
    found, rows = quick("mfsosae")
    assert "93.60% plain accuracy on these 82,332 rows" in found["notes"][2]
    assert rows["without selection"]["ours"]["features_kept"] == 42
    assert rows["every step"]["ours"]["features_kept"] < 42
    crossing, _, apart, everything = found["sections"]
    assert crossing["test_rows_in_training"] > 0 == apart["test_rows_in_training"]
    assert everything["scores_training_rows"]
    assert not crossing["scores_training_rows"]


def test_flbs(quick):
    found, rows = quick("flbs")
    cells = [row["ours"]["accuracy"] for row in found["sections"][0]["rows"]]
    assert rows["FLBS, the grid's mean"]["ours"]["accuracy"] == pytest.approx(
        sum(cells) / len(cells)
    )
    assert rows["FLBS, the grid's best cell"]["ours"]["accuracy"] == max(cells)
    assert rows["FLBS, the grid's best cell"]["published"] == {"accuracy": 0.99125}
    assert found["sections"][-1]["title"].startswith("KDDTrain+")


def test_dbn_rules(quick):
    found, rows = quick("dbn-rules")
    ours = rows["rules, our default"]["ours"]
    assert min(ours["fidelity"], ours["same_size_tree_accuracy"]) > 0.9
    assert abs(ours["accuracy"] - ours["network_accuracy"]) <= 1 - ours["fidelity"] + 1e-9
    assert ours["rules"] <= 64
    assert [section["test_rows_in_training"] > 0 for section in found["sections"]] == [True, False]


def test_a_cut_table_is_warned_of_and_an_absent_one_noted(command, shared_data, caplog):
    with gzip.open(shared_data / "tables/nsl-kdd/KDDTrain+.txt.gz") as file:
        Path("kddtrain+.TXT").write_bytes(b"".join(next(file) for _ in range(1200)))
    assert "holds no KDD99" in command("reproduce", "flbs", "--data", ".", "--quick").out
    assert "1,200 rows, not the 125,973" in caplog.text


@pytest.mark.parametrize(
    ("paper", "folder", "message"),
    [
        ("boosted", ".", "unknown paper"),
        ("ebrb", "nowhere", "not a folder"),
        ("ebrb", ".", "pub_dataset4.mat"),
        ("flbs", ".", "kddcup.data_10_percent"),
    ],
)
def test_mistakes_are_named(command, paper, folder, message):
    assert message in command("reproduce", paper, "--data", folder, status=2).err


def test_the_benchmark_resumes_from_its_folder(shared_data, tmp_path, monkeypatch, capsys):
    protocol = benchmark.own_split(benchmark.sources.SPARK, benchmark.sources.SPARK_TEST)
    monkeypatch.setattr(benchmark, "TARGETS", [("boosted", protocol, 0.9)])
    monkeypatch.setattr(benchmark, "KDD_TEST", protocol)
    monkeypatch.setattr(sys, "argv", ["methods", "--only", "boosted", "--work", str(tmp_path)])
    benchmark.main()
    assert "(missed)" not in capsys.readouterr().out

    for path, accuracy in zip(sorted(tmp_path.glob("*.json")), [0.1, 0.2, 0.6], strict=True):
        path.write_text(json.dumps(json.loads(path.read_text()) | {"accuracy": accuracy}))
    benchmark.main()
    assert "| 90% (missed) | 20.000% |" in capsys.readouterr().out
