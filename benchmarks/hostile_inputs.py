"""Inputs at and far past the limits, for `benchmarks.limits`. Each is written to a path."""

import json
import struct
from pathlib import Path

import msgspec
import numpy as np
import zstandard

from benchmarks.bulk_capture import write_rows
from skyshrike.samples import ROUTER, host, shift, wifi, write_pcap
from skyshrike.samples.attacks.addresses import arp_spoofing
from skyshrike.samples.attacks.radio import deauth_flood
from skyshrike.samples.attacks.scans import port_scan
from skyshrike.samples.mavlink import Sender, spliced, write_datagrams
from skyshrike.samples.monitor import LINK_RADIOTAP
from skyshrike.samples.packets import SYN, Packet, Route
from skyshrike.samples.pcap import EPOCH_S, LINK_ETHERNET, write_frames
from skyshrike.samples.remote_id import Aircraft, Place, remote_id_beacons
from skyshrike.samples.services import arp_reply
from skyshrike.samples.wire import typed_bytes

HUGE_BYTES = 8 << 30
MILLION = 1_000_000
CROWD_S = 50
LINK_RAW_IP = 101
SERIAL = "1581FREAL00000000001"
ATTACKER, VICTIM, FORGED = host("192.168.50.66"), host("192.168.50.10"), host("11.170.170.170")
MARK = FORGED.ip_bytes[1:]  # three bytes, which a crowd replaces with its count
OFFICE = wifi.AccessPoint(ROUTER.mac, b"Office")
PCAP = struct.pack("<IHH8xII", 0xA1B2C3D4, 2, 4, 1 << 18, LINK_ETHERNET)
SECTION = struct.pack("<3IHHqI", 0x0A0D0D0A, 28, 0x1A2B3C4D, 1, 0, -1, 28)
INTERFACE = struct.pack("<IIH6xI", 1, 20, LINK_ETHERNET, 20)

rng = np.random.default_rng(0)


def attack(path: Path) -> None:
    write_pcap(path, shift(port_scan(ATTACKER, VICTIM, rng, per_s=50), 20))


def capture_bomb(path: Path) -> None:
    size = (1 << 16) - 16
    _bomb(path, PCAP, struct.pack("<4I", EPOCH_S, 0, size, size) + bytes(size))


def empty_frames(path: Path) -> None:
    _bomb(path, PCAP, struct.pack("<4I", EPOCH_S, 0, 0, 60), 256 << 20)


def huge_onboard_log(path: Path) -> None:
    sparse(path, b"ULog\x01\x12\x35\x01" + bytes(8))


def line_bomb(path: Path) -> None:
    _bomb(path, b"StartTime,Dur,Proto,SrcAddr,Sport,DstAddr,Dport,TotPkts,TotBytes\n", b"1")


def rows_bomb(path: Path) -> None:
    _bomb(path, b"a,b,c,label\n", b"1,2,3,0\n")


def wide_table(path: Path) -> None:
    path.write_text(",".join(f"c{at}" for at in range(100_000)) + "\n" + "1," * 99_999 + "1\n")


def tunnels(path: Path) -> None:
    headers = (struct.pack(">BxH5xB10x", 0x45, 20 * left, 4) for left in range(3000, 0, -1))
    write_frames(path, LINK_RAW_IP, [(0, b"".join(headers))] * 1000)


def huge_frame(path: Path) -> None:
    sparse(path, PCAP + struct.pack("<4I", EPOCH_S, 0, 2**32 - 1, 2**32 - 1))


def huge_block(path: Path) -> None:
    sparse(path, SECTION + INTERFACE + struct.pack("<II", 6, 2**32 - 4))


def interfaces(path: Path) -> None:
    path.write_bytes(SECTION + INTERFACE * MILLION)


def hosts(folder: Path) -> None:
    _crowd(folder, _ethernet(Route(FORGED, ROUTER, 40_000, 80).segment(0, SYN, 1)), 2 * MILLION)
    attack(folder / "real")


def arp_claims(folder: Path) -> None:
    _crowd(folder, _ethernet(arp_reply(0, FORGED, ROUTER)), 2 * MILLION)
    write_pcap(folder / "real", arp_spoofing(ATTACKER, VICTIM, ROUTER, rng, seconds=CROWD_S))


def stations(folder: Path) -> None:
    _crowd(folder, wifi.AccessPoint(FORGED.mac, MARK).beacon(0, 0)[1], MILLION, LINK_RADIOTAP)
    flood = wifi.later(deauth_flood(OFFICE, VICTIM.mac, rng), 20)
    wifi.write_air(folder / "real", wifi.beacons(OFFICE, CROWD_S, rng), flood)


def serials(folder: Path) -> None:
    aircraft = Aircraft(SERIAL, lambda time_s: Place(52, -1).moved(time_s, 0))
    [(_, forged)] = remote_id_beacons(wifi.AccessPoint(FORGED.mac, b"RID"), aircraft, 0.2)
    forged = forged.replace(SERIAL.encode(), b"1581FFAKE00000######")
    _crowd(folder, forged, MILLION, LINK_RADIOTAP)
    wifi.write_air(folder / "real", remote_id_beacons(OFFICE, aircraft, CROWD_S))


def mavlink_senders(folder: Path) -> None:
    heartbeat = Sender(7, 1).send(EPOCH_S, "HEARTBEAT", type=2, autopilot=3).frame
    _crowd(folder, _ethernet(Route(FORGED, ROUTER, 14_555, 14_550).datagram(0, heartbeat)), MILLION)
    link = Route(VICTIM, ROUTER, 14_555, 14_550)
    vehicle, station = Sender(1, 1, route=link), Sender(255, 190, route=link.back)
    intruder = Sender(255, 190, sequence=150, route=link.back._replace(source=ATTACKER))
    flying = {"type": 2, "autopilot": 3, "base_mode": 128, "system_status": 4}
    seconds = range(EPOCH_S, EPOCH_S + CROWD_S)
    records = spliced(
        [vehicle.send(second, "HEARTBEAT", **flying) for second in seconds],
        [station.send(second, "HEARTBEAT", type=6) for second in seconds],
        [intruder.command(EPOCH_S + 40.5, 400, 0, 21_196)],  # disarm, by force
    )
    write_datagrams(folder / "real", records)


def sparse(path: Path, start: bytes = b"") -> None:
    with path.open("wb") as file:
        file.write(start)
        file.truncate(len(start) + HUGE_BYTES)


def endless_key(path: Path) -> None:
    path.write_text("a." * MILLION + "a = 1")


def brackets(path: Path) -> None:
    path.write_text("a = " + "[" * MILLION)


def largest_rules(path: Path) -> None:
    """Their grades have 32 to the power of 64 combinations, which nothing may go through."""
    grades = [f"g{grade}" for grade in range(32)]
    group = {"grades": grades, "features": {"ports": {"references": list(range(32))}}}
    when = {f"i{number}": grades[-1] for number in range(64)}
    rules = [{"name": f"r{number}", "when": when, "belief": 0.9} for number in range(4096)]
    detector = {"groups": dict.fromkeys(when, group), "rules": rules}
    path.write_bytes(msgspec.toml.encode({"port-probes": detector}))


def huge_model(path: Path, declared_bytes: int = HUGE_BYTES) -> None:
    tensor = {"dtype": "U8", "shape": [declared_bytes], "data_offsets": [0, declared_bytes]}
    header = json.dumps({"__metadata__": {"skyshrike": '{"format": 1}'}, "0000": tensor}).encode()
    sparse(path, struct.pack("<Q", len(header)) + header)


def lying_model(path: Path) -> None:
    huge_model(path, 8 * 10**12)
    with path.open("r+b") as file:
        file.truncate(1000)


def _bomb(path: Path, start: bytes, unit: bytes, size: int = HUGE_BYTES) -> None:
    part = unit * ((1 << 24) // len(unit))
    path.write_bytes(zstandard.compress(start) + zstandard.compress(part) * (size // len(part)))


def _ethernet(packet: Packet) -> bytes:
    return packet.target.mac_bytes + packet.source.mac_bytes + typed_bytes(packet)


def _crowd(folder: Path, frame: bytes, count: int, link_type: int = LINK_ETHERNET) -> None:
    """Copies of the frame, each with its number in place of MARK, and as digits in place of #."""
    record, numbers = struct.pack("<4I", 0, 0, len(frame), len(frame)) + frame, np.arange(count)
    rows = np.tile(np.frombuffer(record, np.uint8), (count, 1))
    seconds, micros = np.divmod(numbers * (CROWD_S * MILLION // count), MILLION)
    rows[:, :8] = np.column_stack([EPOCH_S + seconds, micros]).astype("<u4").view(np.uint8)
    for at in range(len(record)):
        if record.startswith(MARK, at):
            rows[:, at : at + 3] = numbers[:, None] >> [16, 8, 0] & 0xFF
        elif record.startswith(b"######", at):
            rows[:, at : at + 6] = numbers[:, None] // 10 ** np.arange(6) % 10 + ord("0")
    folder.mkdir()
    with (folder / "crowd").open("wb") as file:
        write_rows(file, link_type, len(frame), np.array_split(rows, 100))
