"""LightGBM, whose wheel leaves the OpenMP library to the system."""

from skyshrike.errors import InputError

try:
    import lightgbm
except OSError as error:
    raise InputError(
        f"LightGBM needs OpenMP, and did not load ({str(error).splitlines()[0]});"
        " run `apt install libgomp1`, `dnf install libgomp` or `brew install libomp`"
    ) from error

__all__ = ["lightgbm"]
