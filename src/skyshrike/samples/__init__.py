"""Generated traffic, for the demo, for tests and for widening the few real drone captures.

A scenario is a function that returns packets in time order, from about time zero, drawing
whatever varies from the generator it is given. Packets are written to files and never sent.
"""

from skyshrike.samples.demo import write_demo
from skyshrike.samples.drones import FAMILIES, drone_link
from skyshrike.samples.lookalikes import LOOKALIKES
from skyshrike.samples.monitor import write_monitor_pcap
from skyshrike.samples.packets import ROUTER, Host, Packet, host, merge, shift
from skyshrike.samples.pcap import write_pcap

__all__ = [
    "FAMILIES",
    "LOOKALIKES",
    "ROUTER",
    "Host",
    "Packet",
    "drone_link",
    "host",
    "merge",
    "shift",
    "write_demo",
    "write_monitor_pcap",
    "write_pcap",
]
