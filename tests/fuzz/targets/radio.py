"""Radio headers, 802.11 frames and their elements, Bluetooth, and three schemes of identity."""

import struct

from skyshrike.samples import remote_id
from skyshrike.samples.packets import EVERYONE
from skyshrike.samples.wifi import element, together
from tests.engine import carriers
from tests.engine.traffic import RADIOTAP
from tests.fuzz import scenes
from tests.fuzz.mutation import damager, mutated

RADIOTAP_BYTES, SNIFFER_BYTES = 15, 10  # in the samples
VENDOR, ACTION = 221, 13
BLUETOOTH, NORDIC = 251, 272
ADDRESS = bytes.fromhex("0100001f6060")
ADVERTISING = struct.pack("<I", 0x8E89BED6)
PRISM, AVS = carriers.prism(b""), carriers.avs(b"")
HEADERS = [
    (carriers.BARE_WIFI, bytes),
    (carriers.BARE_WIFI, carriers.with_fcs),
    (RADIOTAP, carriers.extended_radiotap),
    (carriers.PPI, carriers.ppi),
    (carriers.PRISM, PRISM.__add__),
    (carriers.AVS, AVS.__add__),
]


def fuzz(trial):
    damage = damager(trial)
    scenarios = together(*trial.sample(scenes.air(), 5), identities(trial))
    frames = [(RADIOTAP, time_s, damage(data)) for time_s, data in scenarios[::2]]
    frames += [(RADIOTAP, *one) for one in scenarios[1::2]]
    for time_s, data in trial.sample(scenarios, 400):
        link_type, wrap = trial.choice(HEADERS)
        wrapped = wrap(mutated(trial, data[RADIOTAP_BYTES:]))
        frames += [(link_type, time_s, one) for one in (wrapped, mutated(trial, wrapped))]
        if trial.one_in(30):
            frames += [(link_type, time_s, wrapped[:end]) for end in range(len(wrapped))]
    frames += advertisements(trial)
    scenes.read_frames(trial, sorted(frames, key=lambda one: one[1]), "radio", "radio", "links")


def identities(chance):
    """Beacons and NAN frames, in which what is damaged stands inside a length that is right."""
    for scheme in (astm, french, dji, security, nan):
        damage = damager(chance)
        point = chance.choice([scenes.DRONE_NETWORK, scenes.OFFICE])
        point = point._replace(ssid=damager(chance)(point.ssid), security=None)
        for count in range(200):
            time_s, content = count / 20, damage(scheme(count / 20))[:240]
            if scheme is nan:
                service = bytes.fromhex("8869199d9209010010") + bytes([len(content)]) + content
                body = bytes.fromhex("0409506f9a1303") + struct.pack("<H", len(service)) + service
                yield time_s, point.frame(ACTION, point.bssid, EVERYONE.mac, body, count)
            else:
                kind = 48 if scheme is security else VENDOR
                yield point.beacon(time_s, count, element(kind, content))


def nan(time_s):
    """A counter and a pack of ASTM's messages, with a description and an authentication."""
    messages = [*scenes.AIRCRAFT.messages(time_s), b"\x32\0Survey".ljust(25), b"\x22".ljust(25)]
    return bytes([0, remote_id.PACK, 25, len(messages)]) + b"".join(messages)


def astm(time_s):
    return remote_id.ASTM + nan(time_s)


def french(time_s):
    north, east = (struct.pack(">i", round(1e5 * one)) for one in scenes.AIRCRAFT.route(time_s)[:2])
    values = b"\1", b"A" * 30, scenes.SERIAL.encode(), north, east, b"\0\x50", b"\0\x10"
    values += north, east, b"\5", b"\1\0"
    return bytes.fromhex("6a5c3501") + b"".join(element(*one) for one in enumerate(values, 1))


def dji(time_s):
    north, east = (round(174_533 * one) for one in scenes.AIRCRAFT.route(time_s)[:2])
    record = struct.pack("<B4x16sii20xii20x", 2, b"0123456789ABCD", east, north, north, east)
    return bytes.fromhex("263712586213") + (b"\x10" if time_s % 1 else b"\x11") + record


def security(_time_s):
    return bytes.fromhex("0100 000fac04 0100 000fac04 0200 000fac02 000fac08 0000")


def advertisements(chance):
    """Bluetooth 4 and 5, bare and behind either sniffer. A checksum of zeros passes."""
    inner, outer = damager(chance), damager(chance)
    for count in range(600):
        time_s, is_extended = count / 60, chance.one_in(2)
        single = b"\0" + scenes.AIRCRAFT.messages(time_s)[count % 4]
        data = remote_id.SERVICE_DATA + inner(nan(time_s) if is_extended else single)[:230]
        payload = b"\x07\x01" * is_extended + ADDRESS + bytes([len(data)]) + data
        packet = ADVERTISING + bytes([7 if is_extended else 2, len(payload)]) + payload + bytes(3)
        link_type, header = chance.choice(
            [
                (BLUETOOTH, b""),
                (remote_id.LINK_BLUETOOTH, remote_id.SNIFFER[:SNIFFER_BYTES]),
                (NORDIC, struct.pack("<6xBBBBB6x", 2, 10, 1, 37, 60)),
            ]
        )
        yield link_type, time_s, outer(header + packet) if count % 2 else header + packet
