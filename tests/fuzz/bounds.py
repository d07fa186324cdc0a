"""The proof that kernels check their indices, without which a clean run would mean little."""

import numpy as np
import pytest

from skyshrike.kernels.jit import kernel, step
from skyshrike.kernels.wire import read_u32_be


@step
def read_within_a_slice(data, at):
    return read_u32_be(data[:8], at)


@kernel
def read_word(data, at):
    return read_within_a_slice(data, at)


def check_that_a_stray_read_would_be_caught():
    data = np.zeros(64, np.uint8)
    assert read_word(data, 4) == 0
    for at in (5, -1):
        with pytest.raises(IndexError):
            read_word(data, at)
