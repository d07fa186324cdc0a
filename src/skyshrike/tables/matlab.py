"""The UAV Wi-Fi tables: MATLAB 7.3 files of two matrices, each with the label last."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from skyshrike.errors import InputError
from skyshrike.tables.grid import Grid, Part, check_size, check_width
from skyshrike.tables.layouts import UAV

MATRICES = {"train": "data_tr", "test": "data_te"}
MOST_GROWTH = 1032  # of deflate, by which MATLAB compresses

# The files name no columns. These are the names of the same measures in the `links` view.
_STATISTICS = ("mean", "std", "median", "mad", "skewness", "kurtosis", "max", "min", "rms")
ONE_WAY = [
    f"{measure}_{statistic}{'' if statistic in ('skewness', 'kurtosis') else unit}"
    for measure, unit in (("iat", "_s"), ("size", "_bytes"))
    for statistic in _STATISTICS
]
TWO_WAY = [f"{name}_{direction}" for direction in ("a", "b", "both") for name in ONE_WAY]


def read_matlab(path: Path, part: str) -> Grid:
    *features, _ = columns = _columns(path, MATRICES[part])
    numbered = [f"x{column}" for column in range(len(features))]
    names = next((one for one in (ONE_WAY, TWO_WAY) if len(one) == len(features)), numbered)
    cells = pl.DataFrame(dict(zip([*names, "label"], columns, strict=True)))
    return Grid(cells.columns, iter([Part.of_rows(cells)]), UAV)


def _columns(path: Path, name: str) -> np.ndarray:
    import h5py  # slow to import, and only these files need it

    try:
        with h5py.File(path) as file:
            is_here = isinstance(file.get(name, getlink=True), h5py.HardLink)
            matrix: Any = file[name] if is_here else None
            if getattr(matrix, "ndim", 0) != 2 or matrix.dtype.kind not in "fiu" or not matrix.size:
                raise InputError(f"it has no matrix {name}, as the UAV tables do; save it as CSV")
            check_width(len(matrix))
            check_size(matrix.size)
            check_size(math.prod(matrix.chunks or ()))
            # HDF5 would fetch them from any other file, or make up as many as the header claims.
            if matrix.external or matrix.id.get_storage_size() * MOST_GROWTH < matrix.nbytes:
                raise InputError(f"the numbers of {name} are not in it; save it again, or as CSV")
            return matrix[()].astype(np.float64, copy=False)
    except (OSError, KeyError, RuntimeError) as error:
        raise InputError(
            "damaged, or older than MATLAB 7.3; copy it again, or save it with -v7.3 or as CSV"
        ) from error
