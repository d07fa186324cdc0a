"""The files that the manual's examples take the reader to have. All are generated."""

import shutil

import numpy as np

from skyshrike.samples import write_pcap
from skyshrike.samples.mavlink import write_tlog
from tests.air.gps_flights import fly
from tests.baseline.depot import ordinary
from tests.docs.manual import ROOT, examples
from tests.flowlogs import writers
from tests.tables.samples import flows

DEMO_NAMES = (
    *("flight.pcapng", "site.pcapng", "site.pcap", "capture.pcap", "link.pcap", "nmap.pcap"),
    *("monday.pcap", "tuesday.pcap", "wednesday.pcap", "hping.pcap", "captures/first.pcap"),
)


def stock(folder, demo_capture):
    for name in ("captures", "monday", "quiet"):
        (folder / name).mkdir()
    for name in DEMO_NAMES:
        shutil.copy(demo_capture, folder / name)
    for name in ("monday", "quiet"):
        write_pcap(folder / name / "ordinary.pcap", ordinary(0, 240))
    write_tlog(folder / "flight.tlog", fly(seconds=10))
    (folder / "conn.log").write_text(writers.zeek(writers.port_scan()))
    (folder / "labels.csv").write_text("label,source\nscan,192.168.10.66\n")
    (folder / "site.toml").write_text(_first("toml", "scanning.md"))
    flows(300).write_csv(folder / "flows.csv")
    for seed, name in enumerate(["KDDTrain+.txt", "KDDTest+.txt"]):
        (folder / name).write_text(_like_nsl_kdd(np.random.default_rng(seed)))


def _first(language, page):
    return next(one.text for one in examples(ROOT / "docs" / page) if one.language == language)


def _like_nsl_kdd(random, rows=300):
    lines = []
    for label in np.resize(["normal", "neptune", "satan"], rows):
        counts = random.poisson(len(label) * 3, 37)
        lines.append(",".join(map(str, [0, "tcp", "http", "SF", *counts, label, 21])) + "\n")
    return "".join(lines)
