"""GPS attacks, generated and spliced into real flights: python -m benchmarks.gps [STARTS]

Each attack runs for 30 s from seeded moments of each flight. Onboard logs are attacked after their
conversion to telemetry. An attack is `placed` if an incident of its kind starts within 5 s of it,
and `prompt` if that incident is raised even when the log is cut 5 s into the attack.
"""

import cmath
import os
import random
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import skyshrike
from benchmarks.gps_attacks import BLATANT, SUBTLE, Attack, Flight
from skyshrike.capture import dataflash, ulog
from skyshrike.samples.mavlink import Sent, read_tlog, write_tlog

# With the seconds in which an attack may begin. The PX4 logs hold too little flight for one.
FLIGHTS = {
    "dronekit-copter-flight-v1.tlog": [(470, 555), (600, 700), (780, 825), (930, 950)],
    "copter-sitl-v1-v2.tlog": [(50, 105)],
    "vtol-sitl-v1.tlog": [(15, 140)],
    "ardupilot-log171.bin": [(85, 195)],
}
CONVERTERS = {".bin": dataflash.parts, ".ulg": ulog.parts}
LEAD_S = ATTACK_S = 30
PROMPT_S = 5
STARTS = 4


def read_flight(path: Path, scratch: Path) -> Flight:
    if path.suffix not in CONVERTERS:
        return read_tlog(path)
    with path.open("rb") as file:
        scratch.write_bytes(b"".join(CONVERTERS[path.suffix](b"", file, str(path))))
    return read_tlog(scratch)


def excerpts(folder: Path, scratch: Path, starts: int) -> Iterator[tuple[Flight, float, complex]]:
    """Each with the start and direction of its attack."""
    chance = random.Random(0)
    for name, spans in FLIGHTS.items():
        flight = read_flight(folder / name, scratch)
        for number in range(starts):
            start_s = flight[0][0].time_s + chance.uniform(*spans[number % len(spans)])
            excerpt = [one for one in flight if -LEAD_S < one[0].time_s - start_s < ATTACK_S]
            yield excerpt, start_s, cmath.rect(1, chance.uniform(0, cmath.tau))


def delays(records: list[Sent], kind: str, start_s: float, scratch: Path) -> list[float]:
    write_tlog(scratch, records)
    incidents = skyshrike.scan(scratch, threads=1)
    return [one.start.timestamp() - start_s for one in incidents if one.kind == kind]


def outcome(attack: Attack, flight: Flight, start_s: float, way: complex, scratch: Path) -> Counter:
    records = attack.splice(flight, start_s, way)
    found = delays(records, attack.kind, start_s, scratch)
    is_placed = any(abs(delay) <= PROMPT_S for delay in found)
    early = [sent for sent in records if sent.time_s <= start_s + PROMPT_S]
    is_prompt = is_placed and bool(delays(early, attack.kind, start_s, scratch))
    return Counter(tried=1, found=int(bool(found)), placed=int(is_placed), prompt=int(is_prompt))


def line(name: str, counts: Counter) -> str:
    shares = (f"{counts[key] / counts['tried']:.1%}" for key in ("found", "placed", "prompt"))
    return f"| {name} | {counts['tried']} | {' | '.join(shares)} |"


def main(starts: int = STARTS) -> None:
    folder = Path(os.environ["SKYSHRIKE_DATA"], "captures/mavlink")
    with TemporaryDirectory() as temporary:
        scratch = Path(temporary, "flight.tlog")
        cases = list(excerpts(folder, scratch, starts))
        print("| Attack | Tried | Found | Placed within 5 s | Raised within 5 s |")
        print("|---|---|---|---|---|")
        everything: Counter = Counter()
        for group, attacks in (("blatant", BLATANT), ("subtle", SUBTLE)):
            total: Counter = Counter()
            for attack in attacks:
                counts = sum((outcome(attack, *case, scratch) for case in cases), Counter())
                print(line(attack.name, counts), flush=True)
                total += counts
            print(line(f"**All {group}**", total))
            everything += total
        print(line("**All**", everything))
    logs = sorted(folder.iterdir())
    alarms = [one for log in logs for one in skyshrike.scan(log) if one.kind.startswith("gps-")]
    print(f"\nGPS incidents in the {len(logs)} untouched logs and captures: {len(alarms)}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
