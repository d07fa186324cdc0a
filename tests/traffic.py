"""Writing generated packets to a capture and scanning it."""

import numpy as np

import skyshrike
from skyshrike.samples import host, write_pcap

ATTACKER, VICTIM = host("192.168.50.66"), host("192.168.50.10")


def seeded(seed=0):
    return np.random.default_rng(seed)


def capture(folder, packets, name="traffic.pcap"):
    write_pcap(folder / name, packets)
    return folder / name


def incidents(folder, packets, **options):
    return list(skyshrike.scan(capture(folder, packets), **options))


def parties(found):
    return [(incident.kind, incident.source, incident.target) for incident in found]
