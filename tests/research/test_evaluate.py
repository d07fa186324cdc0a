import re
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn import metrics

from skyshrike.methods import BoostedClassifier


@pytest.fixture
def trained(command, flows):
    """Save a model and a test table, with the classes renamed."""

    def train(**names):
        rows, test = (
            flows(seed=seed).with_columns(pl.col("label").replace(names)) for seed in (0, 1)
        )
        model = BoostedClassifier(rounds=10).fit(rows.drop("label"), rows["label"])
        model.save("m.model")
        test.write_csv("test.csv")
        return model, test

    return train


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.texts = [], [], []
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, text):
        self.texts.append(text)


def test_json_matches_scikit_learn(trained, results):
    model, test = trained()
    truth, given = test["label"].to_numpy(), model.predict(test)
    found = results("evaluate", "m.model", "test.csv")
    assert found["rows"] == 300
    assert found["accuracy"] == pytest.approx(metrics.accuracy_score(truth, given))
    assert found["accuracy_interval"][0] < found["accuracy"] < found["accuracy_interval"][1] < 1
    assert found["macro_f1"] == pytest.approx(metrics.f1_score(truth, given, average="macro"))
    assert found["false_alarm_rate"] == pytest.approx(np.mean(given[truth == "normal"] != "normal"))
    assert found["detection_rate"] == pytest.approx(np.mean(given[truth != "normal"] != "normal"))
    expected = metrics.confusion_matrix(truth, given, labels=list(found["classes"]))
    assert found["confusion"] == expected.tolist()
    assert found["classes"]["probe"]["recall"] == pytest.approx(
        np.mean(given[truth == "probe"] == "probe")
    )


def test_text_leads_with_accuracy(trained, command):
    model, test = trained()
    lines = command("evaluate", "m.model", "test.csv").out.splitlines()
    assert lines[0].split()[:2] == ["accuracy", f"{model.score(test, test['label']):.2%}"]
    assert [line[:8] for line in lines[1:4]] == ["macro F1", "detected", "false al"]


def test_a_class_never_seen_is_wrong_but_may_be_detected(trained, command, results):
    _, test = trained()
    test.filter(pl.col("rate") > 5).with_columns(label=pl.lit("worm")).write_csv("new.csv")
    found = results("evaluate", "m.model", "new.csv")
    assert (found["accuracy"], found["detection_rate"], found["false_alarm_rate"]) == (0, 1, None)
    assert found["unseen_classes"] == ["worm"]
    assert "never saw 'worm'" in command("evaluate", "m.model", "new.csv", "--report", "r.html").err
    assert "svg" not in Page("r.html").tags


def test_the_report_is_whole_in_itself(trained, command):
    model, test = trained()
    command("evaluate", "m.model", "test.csv", "--report", "r.html")
    page = Page("r.html")
    assert page.tags.count("svg") == 2
    assert not re.search(r"https?://|@import|url\((?!#)", Path("r.html").read_text("utf-8"))
    assert all(value[0] == "#" for name, value in page.attributes if name.endswith(("href", "src")))
    truth, beliefs = test["label"] == "flood", model.predict_proba(test)[:, 0]
    assert f"{metrics.roc_auc_score(truth, beliefs):.4f}" in page.texts
    assert f"{metrics.average_precision_score(truth, beliefs):.4f}" in page.texts


def test_hostile_class_names_stay_text(trained, command):
    markup = '</svg><script>alert("$\\frac$")</script>{{7*7}}'
    trained(flood=markup, probe="a\x1b[2J\u202eb")
    printed = command("evaluate", "m.model", "test.csv", "--report", "r.html").out
    page = Page("r.html")
    assert "script" not in page.tags
    assert page.texts.count(markup) == 4  # its figures, its row and column, and its curve
    assert not re.search("[\x1b\u202e]", printed + "".join(page.texts))


def test_mistakes_are_named(trained, command):
    _, test = trained()
    test.drop("label").write_csv("bare.csv")
    test.drop("rate").write_csv("narrow.csv")
    for arguments, message in [
        (["bare.csv"], "no labels"),
        (["narrow.csv"], "no column 'rate'"),
        (["test.csv", "--report", "test.csv"], "also uses that file"),
    ]:
        assert message in command("evaluate", "m.model", *arguments, status=2).err
