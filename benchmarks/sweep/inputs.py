"""Write one shape of input: python -m benchmarks.sweep.inputs SHAPE COUNT OUT"""

import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import zstandard
from isal import igzip

from benchmarks.bulk_capture import write_rows
from benchmarks.flow_logs import write_zeek_log
from benchmarks.mavlink import write_long_log
from benchmarks.real_captures import data_folder
from benchmarks.remote_id import crowded_sky
from benchmarks.sweep import generated, multiplied, storms, tables
from skyshrike.samples.monitor import LINK_RADIOTAP
from skyshrike.samples.pcap import LINK_ETHERNET, SNAP_BYTES, write_frames

SMALL_FILES = 10_000

Write = Callable[[Path, int], None]


def pcap(records: Callable[[int], generated.Records], link_type: int = LINK_ETHERNET) -> Write:
    def write(out: Path, packets: int) -> None:
        with out.open("wb") as file:
            write_rows(file, link_type, SNAP_BYTES, records(packets))

    return write


def from_usual(convert: Callable[[Path, Path, int], object]) -> Write:
    def write(out: Path, packets: int) -> None:
        with TemporaryDirectory(dir=out.parent) as folder:
            pcap(generated.usual)(usual := Path(folder, "usual"), packets)
            convert(usual, out, packets)

    return write


def packed(open_packed: Callable) -> Write:
    def convert(usual: Path, out: Path, _packets: int) -> None:
        with usual.open("rb") as plain, open_packed(out, "wb") as file:
            shutil.copyfileobj(plain, file)

    return from_usual(convert)


def to_pcapng(usual: Path, out: Path, _packets: int) -> None:
    subprocess.run(["editcap", "-F", "pcapng", usual, out], check=True)


def to_small_files(usual: Path, out: Path, packets: int) -> None:
    out.mkdir()
    each = str(packets // SMALL_FILES)
    subprocess.run(["editcap", "-F", "pcap", "-c", each, usual, out / "part.pcap"], check=True)


def write_sky(out: Path, packets: int) -> None:
    write_frames(out, LINK_RADIOTAP, islice(crowded_sky(data_folder()), packets))


WRITERS: dict[str, Write] = {
    "usual": pcap(generated.usual),
    "longer": pcap(generated.longer),
    "real": pcap(multiplied.ordinary),
    "real-attacks": pcap(multiplied.hostile),
    "tiny-packets": pcap(generated.tiny_packets),
    "one-flow": pcap(generated.one_flow),
    "one-packet-flows": pcap(generated.one_packet_flows),
    "collisions": pcap(generated.collisions),
    "ipv6": pcap(generated.ipv6),
    "tunnels": pcap(generated.tunnels),
    "arp": pcap(generated.arp),
    "arp-storm": pcap(storms.arp_storm),
    "dhcp-storm": pcap(storms.dhcp_storm),
    "forged-beacons": pcap(storms.forged_beacons, LINK_RADIOTAP),
    "forged-swarm": pcap(storms.forged_swarm, LINK_RADIOTAP),
    "monitor": pcap(generated.protected_air, LINK_RADIOTAP),
    "real-monitor": pcap(multiplied.air, LINK_RADIOTAP),
    "remote-id": write_sky,
    "mavlink": lambda out, rows: write_long_log(data_folder() / "captures/mavlink", rows, out),
    "zeek": write_zeek_log,
    "pcapng": from_usual(to_pcapng),
    "gzip": packed(igzip.open),
    "zstd": packed(zstandard.open),
    "small-files": from_usual(to_small_files),
    "nsl-kdd": tables.write_nsl_kdd,
    "wide": partial(tables.write_clouds, columns=500, classes=2),
    "many-classes": partial(tables.write_clouds, columns=20, classes=50),
}

if __name__ == "__main__":
    shape, count, out = sys.argv[1:]
    unfinished = Path(f"{out}.part")
    WRITERS[shape](unfinished, int(count))
    unfinished.rename(out)
