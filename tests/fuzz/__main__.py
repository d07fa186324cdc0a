"""Fuzz the parsers, with every index checked: python -m tests.fuzz [TARGET...] --minutes N

A target's trial writes damaged input, drawn from the trial's seed, into a folder named after both,
and reads it as a user would. The folder is removed if all goes well, so even a crash leaves it.
"""

import argparse
import faulthandler
import os
import shutil
import sys
import time
import traceback
from collections import Counter
from importlib import import_module
from itertools import count
from pathlib import Path

TARGETS = "captures", "packets", "radio", "mavlink", "rules", "site", "models", "logs"
HANG_S = 600  # the first trial may have to compile every kernel


def main():
    parser = argparse.ArgumentParser("python -m tests.fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(TARGETS))
    parser.add_argument("--minutes", type=float, default=1, help="of CPU time, for each target")
    parser.add_argument("--trials", type=int, help="so many for each target, whatever the time")
    parser.add_argument("--seed", type=int, default=0, help="of the first trial; the rest count on")
    parser.add_argument("--faults", type=Path, default=Path("fuzz-faults"), help="a folder")
    options = parser.parse_args()
    if unknown := set(options.targets) - set(TARGETS):
        parser.error(f"no such target: {', '.join(unknown)}")

    os.environ["NUMBA_BOUNDSCHECK"] = "1"  # Numba reads it once, on import
    import_module("tests.fuzz.bounds").check_that_a_stray_read_would_be_caught()
    faulthandler.enable()
    faults = [run(name, options) for name in options.targets or TARGETS]
    return any(faults)


def run(name, options):
    """Print the target's tally, and each kind of fault once. Give the number of faults."""
    from tests.fuzz.trial import Trial

    fuzz = import_module(f"tests.fuzz.targets.{name}").fuzz
    tally, places, times_s, spent_s = Counter(inputs=0, faults=0), set(), {}, 0
    for seed in count(options.seed):
        folder, started_s = options.faults / f"{name}-{seed}", time.process_time()
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        error = attempt(fuzz, Trial(seed, folder, tally))
        if isinstance(error, KeyboardInterrupt):  # it ends this target, with its tally so far
            shutil.rmtree(folder)
            break
        tally["faults"] += error is not None
        if error and (place := place_of(error)) not in places:
            places.add(place)
            traceback.print_exception(error)
            again = f"python -m tests.fuzz {name} --seed {seed} --trials 1"
            print(f"The input is in {folder}. To repeat: {again}\n", file=sys.stderr)
        else:
            shutil.rmtree(folder)
        times_s[seed] = time.process_time() - started_s
        spent_s += times_s[seed]
        if len(times_s) >= options.trials if options.trials else spent_s >= 60 * options.minutes:
            break

    counts = ", ".join(f"{number:,} {what}" for what, number in tally.items())
    slowest = max(times_s, key=times_s.get, default=seed)
    print(
        f"{name}: {counts}; seeds {options.seed} to {seed} in {spent_s:.0f} CPU-seconds,"
        f" of which seed {slowest} took {times_s.get(slowest, 0):.1f}",
        flush=True,
    )
    return tally["faults"]


def attempt(fuzz, trial):
    """Give what it raises. A hang ends the process."""
    faulthandler.dump_traceback_later(HANG_S, exit=True)
    try:
        fuzz(trial)
    except BaseException as error:  # a panic in Polars is no Exception
        return error
    return None


def place_of(error):
    return type(error), *(
        (one.filename, one.lineno) for one in traceback.extract_tb(error.__traceback__)[-3:]
    )


if __name__ == "__main__":
    sys.exit(main())
