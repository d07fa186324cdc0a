"""The ways in which a link may reach a capture."""

from pathlib import Path

from numpy.random import Generator

from skyshrike.samples import Host, Packet, merge, write_monitor_pcap, write_pcap
from skyshrike.samples.impairments import clump, hop_channels, jitter, lag, lose, one_direction
from skyshrike.samples.monitor import GCMP_MIC_BYTES, MIC_BYTES, TKIP_MIC_BYTES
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
    if rng.random() < 0.2:  # a phone that is busy decoding video, or whose radio waits its turn
        late = jitter(one_direction(packets, station), rng, log_uniform(0.003, 0.015, rng))
        packets = merge(late, (packet for packet in packets if packet.source != station))
    if rng.random() < 0.25:
        packets = clump(packets, rng, log_uniform(0.003, 0.03, rng), log_uniform(0.05, 0.5, rng))
    if rng.random() < 0.4:
        packets = lose(packets, rng, rng.uniform(0.05, 0.55))
    if hops:
        packets = hop_channels(packets, rng, cycle_s=pick([0.6, 2.6], rng))
    return packets


def write_as_heard(
    path: Path, packets: list[Packet], access_point: Host | None, protected: bool, rng: Generator
) -> None:
    if protected:
        write_monitor_pcap(
            path,
            packets,
            access_point,
            rng,
            retry_share=pick([0, 0.1], rng),
            aggregate=rng.random() < 0.3,
            mic_bytes=pick([MIC_BYTES] * 3 + [TKIP_MIC_BYTES, GCMP_MIC_BYTES], rng),
        )
    else:
        write_pcap(path, packets)
