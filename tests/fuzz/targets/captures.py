"""Containers: pcap, pcapng and Kismet's logs, plain or compressed."""

import sqlite3
from contextlib import closing
from functools import cache

from tests.engine import traffic
from tests.engine.traffic import RAW_IP, Blocks, udp
from tests.fuzz import scenes
from tests.fuzz.mutation import FLOATS, TEXTS, field, mutated, overwritten

FILES = 100
FRAMES = traffic.spaced([udp(bytes(size), back=size % 2) for size in range(4)])
KISMET_COLUMNS = "ts_sec, ts_usec, datasource, dlt, packet, error, packet_full_len"


def fuzz(trial):
    """Among a folder's files a bad one is passed over; one that is named may be refused."""
    paths = [trial.write(f"folder/{number}", damaged(trial)) for number in range(FILES)]
    for path in [paths[0].parent, *trial.sample(paths, 2)]:
        with trial.may_refuse():
            trial.read_traffic(path, "flows", "hosts", "links")


def damaged(chance):
    content = chance.choice([pcap, pcap, pcapng, pcapng, pcapng, kismet])(chance)
    packed = chance.choice(scenes.COMPRESSORS)(content)
    return mutated(chance, packed * chance.randint(1, 2)) if chance.one_in(5) else packed


def pcap(chance):
    link_type = chance.choice([RAW_IP, RAW_IP, chance.randrange(300)])
    link_type |= chance.choice([0, 0, 0x24000000])  # frames end in a checksum
    sound = traffic.pcap(FRAMES, link_type, chance.choice("<>"), chance.choice([1, 1000]))
    if chance.one_in(5):  # the modified format, whose records are 8 bytes longer
        header = b"\x34\xcd\xb2\xa1" + traffic.pcap([])[4:]
        records = (traffic.pcap([one])[len(header) :] for one in FRAMES)
        sound = header + b"".join(one[:16] + bytes(8) + one[16:] for one in records)
    return mutated(chance, sound)


def pcapng(chance):
    return b"".join(section(chance) for _ in range(chance.randint(1, 2)))


def section(chance):
    """Each block's body may be damaged, between lengths that are right."""
    blocks = Blocks(chance.choice("<>"))

    def options():
        return b"".join(
            blocks.option(chance.randrange(16), field(chance)) for _ in range(chance.randrange(3))
        )

    resolution = chance.choice([6, 9, chance.randrange(256)])
    offset_s = chance.choice([0, 0, int.from_bytes(field(chance), signed=True)])
    parts = [
        blocks.section(),
        blocks.interface(RAW_IP, chance.choice([0, 20]), resolution, offset_s, options()),
        *(blocks.packet(one, options=options()) for one in FRAMES),
        blocks.block(3, "I", 28, data=udp()),
        blocks.block(2, "12xII", 28, 28, data=udp()),
        blocks.block(5, "12x", data=options()),
    ]
    for at in chance.sample(range(len(parts)), chance.randrange(3)):
        kind = int.from_bytes(parts[at][:4], "little" if blocks.order == "<" else "big")
        parts[at] = blocks.block(kind, "", data=mutated(chance, parts[at][8:-4]))
    return b"".join(parts)


def kismet(chance):
    """Odd values in a sound database, or damage to its pages."""
    rows = [[1_700_000_000, count, "wlan0", RAW_IP, udp(), 0, 28] for count in range(4)]
    for _ in range(chance.randrange(4)):
        whole = int.from_bytes(field(chance), signed=True)
        odd = [None, whole, whole, field(chance), chance.choice(FLOATS), chance.choice(TEXTS)]
        chance.choice(rows)[chance.randrange(7)] = chance.choice(odd)
    with closing(sqlite3.connect(":memory:")) as log:
        log.deserialize(empty_kismet_log())
        log.executemany("INSERT INTO packets VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
        log.commit()
        content = log.serialize()
    return overwritten(chance, content) if chance.one_in(2) else content


@cache
def empty_kismet_log():
    with closing(sqlite3.connect(":memory:")) as log:
        log.executescript(f"PRAGMA page_size = 512; CREATE TABLE packets ({KISMET_COLUMNS})")
        return log.serialize()
