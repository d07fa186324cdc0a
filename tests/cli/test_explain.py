import json

import polars as pl
import pytest

from skyshrike.methods.boosted.classifier import BoostedClassifier
from tests.tables.samples import as_text, flows, with_lines

TABLE = flows(300)


@pytest.fixture
def model(tmp_path):
    labels = TABLE["protocol"].replace({"tcp": "normal", "udp": "flood\x1b[2J"})
    estimator = BoostedClassifier(rounds=5).fit(TABLE.drop("label"), labels)
    estimator.save(tmp_path / "m")
    (tmp_path / "flows.csv").write_text("Title\n" + with_lines(as_text(TABLE), 2, ""))
    return estimator.model_


def test_a_model_is_described(cli, model):
    heading, *lines = cli("explain", "m").stdout.splitlines()
    assert heading == "boosted on 4 features; classes flood\\x1b[2J, normal"
    assert lines == model.describe()
    document = json.loads(cli("explain", "m", "--format", "json").stdout)
    assert (document["features"], document["description"]) == (TABLE.columns[:4], lines)


@pytest.mark.parametrize("row", [0, 299])
def test_rows_count_from_zero_as_predictions_do(cli, model, row):
    verdict = json.loads(cli("explain", "m", "flows.csv", "--row", row, "--format", "json").stdout)
    assert verdict["prediction"] == model.predict(TABLE)[row]
    assert verdict["belief"] == model.beliefs(TABLE)[row].max()
    cause = verdict["causes"][0]
    assert (cause["feature"], cause["value"]) == ("protocol", TABLE["protocol"][row])


def test_an_unseen_category_is_shown_by_name(cli, model, tmp_path):
    TABLE.with_columns(protocol=pl.lit("sctp")).write_csv(tmp_path / "new.csv")
    text = cli("explain", "m", "new.csv", "--row", 4).stdout
    assert text.startswith("Row 4, counting from 0: ")
    assert "protocol = sctp (unseen)" in text


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["m", "flows.csv"], "needs both TABLE and --row"),
        (["m", "--row", "0"], "needs both TABLE and --row"),
        (["m", "flows.csv", "--row", "300"], "no row 300; its rows count from 0 to 299"),
        (["flows.csv"], "not a model file"),
    ],
)
def test_a_mistake_gets_one_line(cli, model, arguments, complaint):
    (line,) = cli("explain", *arguments, status=2).stderr.splitlines()
    assert complaint in line
