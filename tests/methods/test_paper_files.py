"""The papers' presets save parts that the defaults lack, such as a network behind the rules."""

import json

import numpy as np
import pytest

from scripts.format_fixtures import PAPER_FORMS
from skyshrike import load_model
from tests.methods.published import FIXTURES


@pytest.mark.parametrize("method", PAPER_FORMS)
def test_format_1_still_opens(method):
    path = FIXTURES / "format-1" / f"{method}-paper.safetensors"
    expected = json.loads(path.with_suffix(".json").read_text())
    beliefs = load_model(path).beliefs(expected["rows"])
    assert beliefs == pytest.approx(np.array(expected["beliefs"]), abs=1e-5)
