"""The parts that time `scan` and `features` as whole processes."""

import sys
from collections.abc import Iterator
from dataclasses import replace

from benchmarks.speed import FEATURES, HELP, NFPCAPD, SCAN, Cost, Program, installed
from benchmarks.sweep.stock import Ranked, Stock, table

PEER_PACKETS = 20_000_000
START_RUNS = 9
GROWTH = 10
FLOWS = replace(FEATURES, count=None)
BARE_SCRIPT = """
import numba, polars

@numba.njit(cache=True)
def successor(number):
    return number + 1

successor(1)
"""
# Our cache spares Numba's import of its compiler, and `skyshrike` exits without tidying up.
BAREST_SCRIPT = """
import os, numpy, polars
from skyshrike.views.text import mac_text

mac_text(numpy.arange(1))
os._exit(0)
"""
TSHARK = Program("`tshark -q -z conv,ip`", lambda path: ["tshark", "-nqr", path, "-zconv,ip"])

SHAPES = (
    *("real", "real-attacks", "tiny-packets", "one-flow", "one-packet-flows", "collisions", "ipv6"),
    *("tunnels", "arp", "monitor", "real-monitor", "pcapng", "gzip", "zstd", "small-files"),
    *("arp-storm", "dhcp-storm", "forged-beacons", "forged-swarm"),
)
SLOWER_TO_MAKE = "remote-id", "mavlink", "zeek"  # they get a quarter of the packets, or rows
VIEWS = {
    "monitor": "links",
    "mavlink": "mavlink",
    **dict.fromkeys(("real-monitor", "remote-id", "forged-beacons", "forged-swarm"), "radio"),
}


def features(view: str) -> Program:
    return replace(FLOWS, command=lambda path: [*FLOWS.command(path), "--view", view])


def piped(program: Program) -> Program:
    return replace(
        program, command=lambda path: ["sh", "-c", 'cat "$0" | "$@"', path, *program.command("-")]
    )


def script(stock: Stock, name: str, text: str) -> Program:
    (path := stock.work / f"{name.replace(' ', '_')}.py").write_text(text)
    return Program(name, lambda _: [sys.executable, path])


def start(stock: Stock) -> Iterator[str]:
    bare = script(stock, "bare process", BARE_SCRIPT)
    programs = [
        bare,
        script(stock, "bare process with our cache", BAREST_SCRIPT),
        SCAN,
        FLOWS,
        HELP,
    ]
    programs += installed(TSHARK, ["tshark", "-v"])
    costs = replace(stock, runs=START_RUNS).race(programs, stock.demo())
    rows = (
        (cost.wall_s, program.name, *_figures(cost), f"{cost.wall_s / costs[bare].wall_s:.2f}x")
        for program, cost in costs.items()
    )
    return table(
        "The demo capture", ("Process", "Wall, s", "CPU, s", "Peak, MB", "Over bare"), rows
    )


def peers(stock: Stock) -> Iterator[str]:
    with stock.input("usual", PEER_PACKETS) as path:
        costs = stock.race([SCAN, FEATURES, *installed(NFPCAPD, ["nfpcapd", "-V"])], path)
    if costs[FEATURES].packets != PEER_PACKETS:
        sys.exit(f"our flows hold {costs[FEATURES].packets} packets of {PEER_PACKETS}")
    slowest_s = max(cost.wall_s for cost in costs.values())
    rows = (
        (cost.wall_s, program.name, *_figures(cost), f"{slowest_s / cost.wall_s:.1f}x")
        for program, cost in costs.items()
    )
    columns = "Process", "Wall, s", "CPU, s", "Peak, MB", "Speed"
    return table(f"{PEER_PACKETS:,} usual packets", columns, rows)


def shapes(stock: Stock) -> Iterator[str]:
    """A packet's cost leaves out start-up, which would bring every ratio nearer to 1."""
    thrice = replace(stock, runs=max(stock.runs, 3))
    starts = thrice.race([SCAN, FLOWS], stock.demo()).values()

    def each_ns(costs: dict[Program, Cost], count: int) -> list[float]:
        pairs = zip(costs.values(), starts, strict=True)
        return [(cost.wall_s - start.wall_s) / count * 1e9 for cost, start in pairs]

    def row(shape: str, costs: dict[Program, Cost], count: int) -> Ranked:
        ratios = [ns / base for ns, base in zip(each_ns(costs, count), usual_ns, strict=True)]
        figures = zip(each_ns(costs, count), ratios, costs.values(), strict=True)
        cells = [
            (f"{ns:,.0f}", f"{ratio:.1f}x", f"{cost.peak_mb:.0f}") for ns, ratio, cost in figures
        ]
        return max(ratios), f"`{shape}`", *cells[0], *cells[1]

    with stock.input("usual", stock.packets) as path:
        usual = thrice.race([SCAN, FLOWS], path)
        usual_ns = each_ns(usual, stock.packets)
        rows = [row("usual", usual, stock.packets)]
        if stock.wants("pipe"):
            rows.append(row("pipe", stock.race([piped(SCAN), piped(FLOWS)], path), stock.packets))
    for shape in filter(stock.wants, SHAPES + SLOWER_TO_MAKE):
        count = stock.packets // (4 if shape in SLOWER_TO_MAKE else 1)
        programs = [SCAN, features(VIEWS.get(shape, "flows"))]
        with stock.input(shape, count) as path:
            rows.append(row(shape, stock.race(programs, path), count))
    each = "Over usual", "Peak, MB"
    columns = "Shape", "`scan`, ns", *each, "`features`, ns", *each
    return table(f"Wall time a packet, in {stock.packets:,}", columns, rows)


def growth(stock: Stock) -> Iterator[str]:
    rows = []
    for shape in filter(stock.wants, ("longer", "one-packet-flows", "real")):
        costs = []
        for count in stock.packets // 2, GROWTH * stock.packets // 2:
            with stock.input(shape, count) as path:
                costs.append(stock.race([SCAN, FLOWS], path))
        rows += [
            grown(f"{one.name}, `{shape}`", *(each[one] for each in costs)) for one in costs[0]
        ]
    return table(f"{stock.packets // 2:,} packets, and ten times as many", GROWN_COLUMNS, rows)


GROWN_COLUMNS = "Process", "Wall, s", "Tenfold, s", "Growth", "Peak, MB", "Tenfold, MB"


def grown(name: str, small: Cost, large: Cost) -> Ranked:
    ratio = large.wall_s / small.wall_s
    times = f"{small.wall_s:.2f}", f"{large.wall_s:.2f}", f"{ratio:.1f}x"
    return ratio, name, *times, f"{small.peak_mb:.0f}", f"{large.peak_mb:.0f}"


def _figures(cost: Cost) -> tuple[str, ...]:
    return f"{cost.wall_s:.2f}", f"{cost.cpu_s:.2f}", f"{cost.peak_mb:.0f}"
