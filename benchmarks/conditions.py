"""The ways in which a link may reach a capture."""

from pathlib import Path

from numpy.random import Generator

from skyshrike.samples import Host, Packet, write_monitor_pcap, write_pcap
from skyshrike.samples.impairments import clump, hop_channels, jitter, lag, lose
from skyshrike.samples.timing import log_uniform, pick


def draw_seconds(rng: Generator) -> tuple[float, bool]:
    """How long a generated link lasts, and whether the adapter hops, which takes longer to hear."""
    return (15, True) if rng.random() < 0.15 else (6, False)


def impair(packets: list[Packet], station: Host, hops: bool, rng: Generator) -> list[Packet]:
    """Draw some of what the air and an adapter do."""
    if rng.random() < 0.3:
        packets = lag(packets, station, log_uniform(0.002, 0.05, rng))
    if rng.random() < 0.5:
        packets = jitter(packets, rng, log_uniform(0.0002, 0.003, rng))
    if rng.random() < 0.25:
        packets = clump(packets, rng, log_uniform(0.003, 0.03, rng), log_uniform(0.05, 0.5, rng))
    if rng.random() < 0.4:
        packets = lose(packets, rng, rng.uniform(0.05, 0.55))
    if hops:
        packets = hop_channels(packets, rng, cycle_s=pick([0.6, 2.6], rng))
    return packets


def write_as_heard(
    path: Path, packets: list[Packet], access_point: Host, protected: bool, rng: Generator
) -> None:
    if protected:
        retry_share, aggregate = pick([0, 0.1], rng), rng.random() < 0.3
        write_monitor_pcap(
            path, packets, access_point, rng, retry_share=retry_share, aggregate=aggregate
        )
    else:
        write_pcap(path, packets)
