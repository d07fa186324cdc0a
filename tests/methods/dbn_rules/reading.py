"""An oracle that knows rules only by their printed text, as a person applying them would."""

import re
from math import inf, isnan

RULE = re.compile(
    r"Rule (?P<number>\d+): (?:if (?P<tests>.+) then|always) (?P<verdict>\S+) "
    r"\(support (?P<support>[\d,]+)(?:, confidence (?P<confidence>[\d.]+)%)?\)"
)
SET = re.compile(r"(\w+) (not in|in) \{(.*)\}")
PRESENCE = re.compile(r"(\w+) is (not )?missing")
BOUNDS = re.compile(r"\(?(?:(\S+) < )?(\w+) (<=|>) (\S+)( or missing\))?")


def read_rules(lines):
    """Give a function from a row, as a dictionary, to the matches of the rules that it meets."""
    notes = " ".join(line for line in lines if line.startswith("A missing number"))
    medians = {name: float(text) for name, text in re.findall(r"(\w+) = (\S+)[,.](?= |$)", notes)}
    rules = [RULE.fullmatch(line) for line in lines if line.startswith("Rule ")]
    tests = [
        [_read_test(text, medians) for text in rule["tests"].split(" and ")]
        if rule["tests"]
        else []
        for rule in rules
    ]
    return lambda row: [
        rule for rule, own in zip(rules, tests, strict=True) if all(test(row) for test in own)
    ]


def _read_test(text, medians):
    if match := SET.fullmatch(text):
        return lambda row: (row[match[1]] in match[3].split(", ")) == (match[2] == "in")
    if match := PRESENCE.fullmatch(text):
        return lambda row: _is_missing(row[match[1]]) != bool(match[2])
    above, name, sign, bound, or_missing = BOUNDS.fullmatch(text).groups()
    above, up_to = (bound, inf) if sign == ">" else (above, bound)

    def test(row):
        value = medians.get(name) if _is_missing(row[name]) else row[name]
        if value is None:
            return bool(or_missing)
        return (above is None or float(above) < value) and value <= float(up_to)

    return test


def _is_missing(value):
    return value is None or isnan(value)
