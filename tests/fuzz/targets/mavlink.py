"""MAVLink 1 and 2, signed or not, over UDP and TCP and in a tlog; and the two onboard logs."""

import struct

from pymavlink.dialects.v20 import all as dialect
from pymavlink.generator.mavcrc import x25crc

from skyshrike.samples.mavlink import Sent, spliced
from skyshrike.samples.packets import ACK
from skyshrike.samples.pcap import EPOCH_S
from tests.fuzz import onboard, scenes
from tests.fuzz.mutation import damager, field, mutated, overwritten

V2, SIGNATURE_BYTES = 0xFD, 13
MESSAGES = sorted(dialect.mavlink_map)
# Besides those of the flight: what the detectors read of commands, clocks, sensors and receivers.
WATCHED = 2, 11, 23, 27, 32, 75, 76, 86, 105, 110, 113, 124, 193, 230, 232, 245, 256, 441


def fuzz(trial):
    trial.choice([over_udp, over_tcp, in_tlog])(trial, damaged_flight(trial))
    for name, write in ("flight.ulg", onboard.ulog), ("flight.bin", onboard.dataflash):
        content = write(trial)
        path = trial.write(name, mutated(trial, content) if trial.one_in(3) else content)
        with trial.may_refuse():
            trial.scan(path)


def damaged_flight(chance):
    damage, records = damager(chance), []
    for sent in scenes.flight():
        is_v2 = sent.frame[0] == V2
        at = 10 if is_v2 else 6
        header, payload = sent.frame[:at], sent.frame[at : at + sent.frame[1]]
        records.append(sent._replace(frame=framed(header, damage(payload), sent.frame)))
        for _ in range(4):  # any other message, in the name of this sender or another
            number = chance.choice(chance.choice([MESSAGES, WATCHED])) % (1 << 24 if is_v2 else 256)
            header = header[: 7 if is_v2 else 5] + number.to_bytes(3 if is_v2 else 1, "little")
            fields = b"".join(field(chance) for _ in range(chance.randrange(30)))
            other = framed(overwritten(chance, header) if chance.one_in(9) else header, fields)
            records.append(Sent(sent.time_s + chance.random(), other, sent.route))
    return spliced(
        one._replace(frame=mutated(chance, one.frame)) if chance.one_in(50) else one
        for one in records
    )


def framed(header, payload, signed=bytes(SIGNATURE_BYTES)):
    """With the right length and checksum."""
    is_v2, payload = len(header) == 10, payload[:255]
    kind = dialect.mavlink_map.get(int.from_bytes(header[7 if is_v2 else 5 :], "little"))
    body = bytes([len(payload)]) + header[2:] + payload
    checksum = x25crc(body + bytes([kind.crc_extra if kind else 0])).crc
    signature = signed[-SIGNATURE_BYTES:] if is_v2 and header[2] & 1 else b""
    return header[:1] + body + struct.pack("<H", checksum) + signature


def over_udp(trial, records):
    packets = [route.datagram(time_s - EPOCH_S, data) for time_s, data, route in records]
    scenes.read_frames(trial, list(map(scenes.ethernet, packets)), "mavlink")


def over_tcp(trial, records):
    """Cut anywhere, with segments that are lost or sent twice, and numbers that wrap."""
    packets, streams = [], {}
    for time_s, data, route in records:
        sequence, waiting = streams.get(route, (2**32 - 1000, b""))
        waiting += data
        size = trial.randint(0, len(waiting))
        segment = route.segment(time_s - EPOCH_S, ACK, sequence)._replace(payload=waiting[:size])
        packets += [segment] * (trial.choice([0, 2]) if trial.one_in(30) else 1)
        streams[route] = sequence + size, waiting[size:]
    scenes.read_frames(trial, list(map(scenes.ethernet, packets)), "mavlink")


def in_tlog(trial, records):
    stamps = (struct.pack(">Q", round(one.time_s * 1e6)) for one in records)
    stamps = (overwritten(trial, one) if trial.one_in(300) else one for one in stamps)
    content = b"".join(stamp + one.frame for stamp, one in zip(stamps, records, strict=True))
    path = trial.write("flight.tlog", trial.choice(scenes.COMPRESSORS)(content), len(records))
    trial.write("link.key", scenes.KEY, 0)
    site = trial.write("site.toml", b'mavlink_key_file = "link.key"', 0)
    with trial.may_refuse():
        trial.scan(path, site=site)
        trial.read_traffic(path, "mavlink")
