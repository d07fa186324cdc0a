"""Try the limits through the command, under caps: python -m benchmarks.limits [WORD...]

Each case must end within the caps, without a traceback, and tell the user what it expects. Where a
crowd fills the tables, an attack or a drone in its midst must still be reported.
"""

import os
import re
import resource
import subprocess
import sys
from collections.abc import Callable
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import NamedTuple

from benchmarks import hostile_inputs as inputs

MOST_CPU_S = 60
MOST_MEMORY_MB = 2000
MOST_ADDRESSES = 8 << 30  # far more are reserved than used; this only stops a runaway
FULL = "tables were full"


class Case(NamedTuple):
    write: Callable[[Path], object]  # into the file or folder `input`
    told: str  # a pattern, on standard error
    found: str = ""  # a pattern, on standard output
    command: str = "scan input"
    most_mb: int = MOST_MEMORY_MB


WITH_SITE, WITH_RULES = "scan attack.pcap --site input", "scan attack.pcap --rules input"
WITH_MODEL, TRAIN = "scan attack.pcap --model input", "train input --out model"
CASES = {
    "capture bomb, 8 GiB": Case(inputs.capture_bomb, "unpacks"),
    "capture bomb of empty frames": Case(inputs.empty_frames, "skipped"),
    "onboard log of 8 GiB": Case(inputs.huge_onboard_log, "1 GiB"),
    "flow log bomb, one line of 8 GiB": Case(inputs.line_bomb, "line"),
    "table bomb, one line of 8 GiB": Case(inputs.line_bomb, "line", command=TRAIN),
    "table bomb, 8 GiB of rows": Case(inputs.rows_bomb, "cells", command=TRAIN, most_mb=5500),
    "table of 100,000 columns": Case(inputs.wide_table, "columns", command=TRAIN),
    "tunnels 3,000 deep": Case(inputs.tunnels, "too many layers"),
    "frame of 4 GiB": Case(inputs.huge_frame, "damaged"),
    "pcapng block of 4 GiB": Case(inputs.huge_block, "damaged"),
    "a million interfaces": Case(inputs.interfaces, "interfaces"),
    "2 million hosts": Case(inputs.hosts, FULL, "port-scan"),
    "2 million ARP claims": Case(inputs.arp_claims, FULL, "arp-spoof"),
    "a million stations": Case(inputs.stations, FULL, "deauth-flood"),
    "a million serials": Case(inputs.serials, FULL, inputs.SERIAL),
    "a million MAVLink senders": Case(inputs.mavlink_senders, FULL, "mavlink-injection"),
    "site file of 8 GiB": Case(inputs.sparse, "over 4,000,000 bytes", command=WITH_SITE),
    "site file, a key of a million parts": Case(inputs.endless_key, "parts", command=WITH_SITE),
    "rule file, a million brackets deep": Case(inputs.brackets, "TOML", command=WITH_RULES),
    "rule file at every limit": Case(inputs.largest_rules, "Read", "port-scan", WITH_RULES),
    "model file of 8 GiB": Case(inputs.huge_model, "GiB", command=WITH_MODEL),
    "model that declares 8 TB": Case(inputs.lying_model, "damaged", command=WITH_MODEL),
}


def main(words: list[str]) -> bool:
    print("| Case | CPU seconds | Peak MB | The user is told |\n|---|---|---|---|")
    names = [name for name in CASES if not words or any(word in name for word in words)]
    with get_context("fork").Pool(1) as writer:  # a child's peak would count our own memory
        failures = [name for name in names if not passes(name, writer.apply)]
    print(f"\nFailed: {'; '.join(failures)}" if failures else f"\nAll {len(names)} passed.")
    return bool(failures)


def passes(name: str, call: Callable[..., object]) -> bool:
    case = CASES[name]
    with TemporaryDirectory() as folder:
        call(inputs.attack, [Path(folder, "attack.pcap")])
        call(case.write, [Path(folder, "input")])
        status, usage, printed, said = run(case.command, folder)
    peak_mb, lines = usage.ru_maxrss / 1000, said.splitlines()
    told = next((line for line in lines if re.search(case.told, line)), None)
    faults = {
        f"status {status}": status not in (0, 2) or "Traceback" in said,
        "too much memory": peak_mb > case.most_mb,
        "not told": told is None,
        f"missed {case.found}": not re.search(case.found, printed),
    }
    verdict = "".join(f"**{fault}** " for fault, holds in faults.items() if holds)
    shown = (told or " ".join(lines[-2:])).removeprefix("skyshrike: ")
    cpu_s = usage.ru_utime + usage.ru_stime
    print(f"| {name} | {cpu_s:.1f} | {peak_mb:,.0f} | {verdict}{shown[:300]} |", flush=True)
    return not verdict


def run(command: str, folder: str) -> tuple[int, resource.struct_rusage, str, str]:
    with TemporaryFile("w+") as out, TemporaryFile("w+") as err:
        arguments = [sys.executable, "-m", "skyshrike", *command.split()]
        child = subprocess.Popen(arguments, cwd=folder, stdout=out, stderr=err)
        resource.prlimit(child.pid, resource.RLIMIT_CPU, (MOST_CPU_S, MOST_CPU_S))
        resource.prlimit(child.pid, resource.RLIMIT_AS, (MOST_ADDRESSES, MOST_ADDRESSES))
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        return child.returncode, usage, out.read(), err.read()


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
