"""What the air and the adapter do to traffic before it reaches a capture."""

from collections.abc import Iterable
from math import inf

from numpy.random import Generator

from skyshrike.samples.packets import Host, Packet, merge

FRAME_GAP_S = 0.0001


def lose(packets: list[Packet], rng: Generator, share: float = 0.5) -> list[Packet]:
    return [packet for packet in packets if rng.random() >= share]


def hop_channels(
    packets: list[Packet], rng: Generator, dwell_s: float = 0.2, cycle_s: float = 2.6
) -> list[Packet]:
    """Hear one stretch in every cycle; by default, one channel of thirteen."""
    phase_s = rng.uniform(0, cycle_s)
    return [packet for packet in packets if (packet.time_s + phase_s) % cycle_s < dwell_s]


def one_direction(packets: list[Packet], sender: Host) -> list[Packet]:
    return [packet for packet in packets if packet.source == sender]


def lag(packets: list[Packet], sender: Host, by_s: float) -> list[Packet]:
    """Hear one side late, as a capture at the far end of a path does."""
    return merge(
        packet._replace(time_s=packet.time_s + by_s) if packet.source == sender else packet
        for packet in packets
    )


def jitter(packets: list[Packet], rng: Generator, mean_s: float = 0.002) -> list[Packet]:
    """Delay each packet at random."""
    return _release(packets, (packet.time_s + rng.exponential(mean_s) for packet in packets))


def clump(
    packets: list[Packet], rng: Generator, hold_s: float = 0.03, every_s: float = 0.1
) -> list[Packet]:
    """Hold packets while the channel is busy or the radio dozes, then release them together."""
    times_s, busy_from_s, busy_until_s = [], -inf, packets[0].time_s if packets else 0.0
    for packet in packets:
        while busy_until_s <= packet.time_s:
            busy_from_s = busy_until_s + rng.exponential(every_s)
            busy_until_s = busy_from_s + rng.exponential(hold_s)
        times_s.append(busy_until_s if packet.time_s >= busy_from_s else packet.time_s)
    return _release(packets, times_s)


def _release(packets: list[Packet], times_s: Iterable[float]) -> list[Packet]:
    """Give packets later times. Each radio has one queue, so none overtakes its sender's last."""
    free_at_s: dict[str, float] = {}
    released = []
    for packet, ready_s in zip(packets, times_s, strict=True):
        time_s = max(ready_s, free_at_s.get(packet.source.mac, -inf))
        free_at_s[packet.source.mac] = time_s + FRAME_GAP_S
        released.append(packet._replace(time_s=time_s))
    return merge(released)
