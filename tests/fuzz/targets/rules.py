"""Rule files: the bundled ones, changed, and then set to judge a capture."""

import tomllib
from functools import cache

from skyshrike.detectors.catalogue import DETECTORS
from tests.fuzz.settings import fuzz_option


def fuzz(trial):
    fuzz_option(trial, "rules", lambda: edited(trial))


def edited(chance):
    """At times a detector believes in every row, or reads inputs that its own rules do not."""
    name = chance.choice(sorted(DETECTORS))
    rules = bundled(name)
    if chance.one_in(4):
        rules = rules | {"otherwise": 1.0}
    if chance.one_in(4):
        column = chance.choice(DETECTORS[name].inputs).name
        rule = {"name": "any", "when": {column: chance.choice(["low", "high"])}, "belief": 0.9}
        rules = {"otherwise": 0.6, "inputs": {column: {"low": 0, "high": 1}}, "rules": [rule]}
    return {name: rules}


@cache
def bundled(name):
    return tomllib.loads(DETECTORS[name].bundled_text())[name]
