"""Print how radio attacks are found, and how fast beside tshark: python -m benchmarks.radio"""

import argparse
import warnings
from collections import defaultdict
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import skyshrike
from benchmarks.radio_splices import WITHIN_S, read_background, splices
from benchmarks.real_captures import data_folder, labelled
from benchmarks.speed import SCAN, Bench, Program, installed, table_row
from skyshrike.samples.monitor import LINK_RADIOTAP
from skyshrike.samples.packets import Message
from skyshrike.samples.pcap import write_frames

KINDS = "deauth-flood", "beacon-flood", "evil-twin", "link-hijack"
ORDINARY = "benign", "drone", "drone-fragment", "remote-id", "mavlink"
FIELDS = (
    *(
        "frame.time_epoch",
        "radiotap.channel.freq",
        "radiotap.dbm_antsignal",
        "wlan.fc.type_subtype",
    ),
    *("wlan.fc.retry", "wlan.ta", "wlan.ra", "wlan.bssid", "wlan.seq", "wlan.ssid"),
    *("wlan.ds.current_channel", "wlan.fixed.timestamp", "wlan.fixed.reason_code"),
    "wlan.rsn.akms.type",
)
TSHARK = Program(
    "`tshark -T fields`",
    lambda capture: ["tshark", "-n", "-r", capture, "-T", "fields", *(f"-e{x}" for x in FIELDS)],
    is_slow=True,
)


def heading(*titles: str) -> str:
    return f"\n{table_row(*titles)}\n{table_row(*['---'] * len(titles))}"


def public_rows(data: Path) -> Iterator[str]:
    yield heading("Capture", "Label", "Radio incidents", "From, s", "To, s")
    for capture in labelled(data, *KINDS):
        scan = skyshrike.scan(capture.path)
        found = [one for one in scan if one.kind in KINDS]
        times_s = (
            ", ".join(
                f"{(getattr(one, end) - scan.summary.start).total_seconds():.1f}" for one in found
            )
            for end in ("start", "end")
        )
        yield table_row(
            capture.path.name, capture.label, ", ".join(x.kind for x in found), *times_s
        )
    ordinary = labelled(data, *ORDINARY)
    alarms = sum(one.kind in KINDS for capture in ordinary for one in skyshrike.scan(capture.path))
    yield table_row(f"{len(ordinary)} others", "no radio attack", str(alarms), "", "")


def splice_rows(data: Path, work: Path, rounds: int) -> Iterator[str]:
    outcomes: defaultdict[tuple[str, str], list[tuple[str, bool]]] = defaultdict(list)
    for splice in splices(data, rounds):
        outcomes[splice.kind, splice.attack].append((splice.background.name, splice.is_found(work)))
    yield heading("Kind", "Generated attack", f"Found within {WITHIN_S} s", "Missed in")
    for (kind, attack), tries in sorted(outcomes.items()):
        missed = [name for name, is_found in tries if not is_found]
        share = f"{len(tries) - len(missed)} of {len(tries)}"
        yield table_row(kind, attack, share, ", ".join(dict.fromkeys(missed)))
    every = [is_found for tries in outcomes.values() for _, is_found in tries]
    yield table_row("all", "", f"{sum(every)} of {len(every)}, {sum(every) / len(every):.1%}", "")


def looped(data: Path) -> Iterator[Message]:
    """The public radiotap captures, one after another and over again."""
    captures = labelled(data, "benign", "drone", "remote-id", *KINDS)
    monitored = (read_background(one) for one in captures if one.path.parent.name != "benign")
    now_s = 0.0
    for background in cycle([one for one in monitored if one.link_type == LINK_RADIOTAP]):
        yield from ((now_s + time_s, frame) for time_s, frame in background.frames)
        now_s += background.frames[-1][0] + 1


def speed_rows(data: Path, work: Path, frames: int) -> Iterator[str]:
    capture, bench = work / "monitor.pcap", Bench(work, runs=3)
    write_frames(capture, LINK_RADIOTAP, islice(looped(data), frames))
    bench.measure(SCAN, capture)  # fills the kernel cache
    costs = bench.race([SCAN, *installed(TSHARK, ["tshark", "-v"])], capture)
    size = f"{frames:,} frames, {capture.stat().st_size / 1e6:.0f} MB"
    yield heading(size, "Wall, s", "Over ours", "CPU, s", "Peak, MB")
    for program, cost in costs.items():
        ratio = "" if program is SCAN else f"{cost.wall_s / costs[SCAN].wall_s:.1f}x"
        figures = f"{cost.wall_s:.2f}", ratio, f"{cost.cpu_s:.2f}", f"{cost.peak_mb:.0f}"
        yield table_row(program.name, *figures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=1_200_000, help="of the timed capture")
    parser.add_argument("--rounds", type=int, default=3, help="splices of each attack and capture")
    options, data = parser.parse_args(), data_folder()
    warnings.simplefilter("ignore")  # some public captures are cut off
    with TemporaryDirectory() as name:
        # Timing comes first, because a child's peak memory starts from its parent's.
        for section in (
            speed_rows(data, Path(name), options.frames),
            public_rows(data),
            splice_rows(data, Path(name), options.rounds),
        ):
            for row in section:
                print(row, flush=True)


if __name__ == "__main__":
    main()
