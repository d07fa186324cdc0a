from dataclasses import replace

import pytest

from skyshrike.errors import InputError
from skyshrike.methods.ebrb.rule_base import MOST_RULES
from skyshrike.methods.ebrb.rule_file import format_rules, read_rules
from skyshrike.settings import MOST_BYTES
from tests.methods.published import FIXTURES, published_model

TEXT = (FIXTURES / "rules.toml").read_text()
RULES = read_rules(FIXTURES / "rules.toml")
SCAN = "detector 'port-scan': "
SCAN_RULE = SCAN + "rule 'many ports, mostly closed': "
CLOCK = "detector 'link-shape': group 'clock': "


def refusal(path):
    with pytest.raises(InputError) as caught:
        read_rules(path)
    message = str(caught.value)
    assert message.startswith(f"{path}: ")
    assert "\n" not in message
    return message


@pytest.fixture
def path(tmp_path):
    return tmp_path / "rules.toml"


def test_features_are_the_inputs_then_the_groups():
    assert RULES["link-shape"].features == ("video_kbit_per_s", "control_jitter", "control_on_beat")


def test_reads_a_file_saved_on_windows(path):
    path.write_text(TEXT, encoding="utf-8-sig", newline="\r\n")
    assert read_rules(path) == RULES


def test_written_rules_read_back_the_same(path):
    scan = RULES["port-scan"]
    tuned = replace(scan, groups=tuple(replace(group, weight=1 / 3) for group in scan.groups))
    path.write_text(format_rules(RULES | {"tuned": tuned}))
    assert read_rules(path) == RULES | {"tuned": tuned}


def test_will_not_write_what_would_read_back_differently():
    with pytest.raises(InputError, match="save this as a model"):
        format_rules({"paper": published_model()})


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ("0.95", "0,95", "not valid TOML"),
        ("0.95", "95", SCAN_RULE + "belief must be from 0 to 1, not 95"),
        ("0.95", "nan", SCAN_RULE + "belief must be from 0 to 1, not nan"),
        ("0.95", '"high"', SCAN_RULE + "expected `float`, got `str` - at `belief`"),
        ("belief = 0.95", "", SCAN_RULE + "table missing required field `belief`"),
        ("belief =", "beleif =", SCAN_RULE + "unknown key 'beleif'; did you mean 'belief'?"),
        ("weight = 1.0", "weight = 0", SCAN_RULE + "weight must be from 1e-06 to 1"),
        ("{ ports =", "{ port =", SCAN_RULE + "unknown input 'port'; did you mean 'ports'?"),
        ('"many",', '"Many",', SCAN_RULE + "input 'ports': unknown grade 'Many'; did you mean"),
        ('"many",', '"lots",', "unknown grade 'lots'; choose from 'few', 'many'"),
        ('{ clock = "loose" }', "{}", "rule 'no clock': when is empty"),
        ('name = "no clock"', "", "rule 2: table missing required field `name`"),
        ('"no clock"', '""', "rule 2: its name is empty"),
        ('"no clock"', "0x" + "f" * 5000, "rule 2: expected `str`, got `int`"),
        ("no clock", "steady control, video back", "video back' is defined 2 times"),
        ("many = 20", "many = 8", SCAN + "input 'ports': references [8.0, 8.0] tie"),
        ("many = 20", "many = 20, most = 9", "turn back"),
        ("many = 20", "many = inf", "references must be finite"),
        ("many = 20", "many = " + "9" * 400, SCAN + "input 'ports': number out of range"),
        (", many = 20", "", "the number of grades must be from 2 to 32, not 1"),
        ("otherwise = 0.0", "otherwise = -1", SCAN + "otherwise must be from 0 to 1"),
        ("[[port-scan.rules]]", "[port-scan.rules]", SCAN + "expected `array`, got `table`"),
        ("[[port-scan.rules]]", "[[portscan.rules]]", SCAN + "has no rules"),
        ("[0.4, 0.8]", "[0.4, 0.8, 1]", CLOCK + "feature 'control_on_beat' needs one reference"),
        ("weight = 0.8", "weight = 8", CLOCK + "feature 'control_jitter': weight must be"),
        ('"loose", "steady"', '"loose", "loose"', CLOCK + "grade 'loose' is defined 2 times"),
        ("video_kbit_per_s = {", "clock = {", "input or group 'clock' is defined 2 times"),
    ],
    ids=lambda text: text[:24],
)
def test_a_mistake_is_named_with_its_place(path, right, wrong, cause):
    path.write_text(TEXT.replace(right, wrong, 1))
    assert cause in refusal(path)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "holds no rules"),
        (b"version = 1", "detector 'version': expected `table`"),
        (TEXT.encode("utf-16"), "save it as UTF-8"),
        (b"a = " + b"[" * 5000, "not valid TOML"),
        (b"a.'b'. " * 2000 + b"c = 1", "over 32 parts"),
        (b"#" * (MOST_BYTES + 1), "over 4,000,000 bytes"),
    ],
    ids=["empty", "no table", "utf-16", "deep", "endless key", "huge"],
)
def test_an_unusable_file_is_refused(path, content, cause):
    path.write_bytes(content)
    assert cause in refusal(path)


def test_too_many_rules_are_refused(path):
    rule = '[[port-scan.rules]]\nname = "{}"\nwhen.ports = "few"\nbelief = 0\n'
    path.write_text(TEXT + "".join(map(rule.format, range(MOST_RULES))))
    assert f"the number of rules must be from 1 to {MOST_RULES}" in refusal(path)


def test_an_absent_file_is_refused(path):
    assert "No such file" in refusal(path)
