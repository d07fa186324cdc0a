"""Kismet's logs (kismetdb): an SQLite file whose `packets` table holds whole frames."""

import sqlite3
import struct
from collections.abc import Iterator
from contextlib import closing
from io import BufferedIOBase
from pathlib import Path

from skyshrike.capture import pcapng
from skyshrike.capture.frames import MAX_BLOCK_BYTES, MAX_FRAME_BYTES, DamageError
from skyshrike.capture.pcapng_options import FLAGS, FLAGS_CRC_ERROR
from skyshrike.errors import InputError

SECTION = struct.pack("<IHHq", pcapng.BIG_ENDIAN_MARK, pcapng.VERSION, 0, -1)  # of unknown length
FAILED = struct.pack("<HHI4x", FLAGS.code, FLAGS.size, FLAGS_CRC_ERROR)

# A view or a generated column could compute for ever.
STORED_COLUMNS = """
    SELECT c.name FROM sqlite_master t, pragma_table_info('packets') c
    WHERE t.name = 'packets' AND t.sql LIKE 'CREATE TABLE %'
"""
NEEDED = {b"datasource", b"dlt", b"ts_sec", b"ts_usec", b"packet", b"error"}

# Kismet writes frames as they come. A frame that it flagged has failed its checksum, and rows
# with a link type of 0 come from sources that give no frames.
PACKETS = f"""
    SELECT datasource, CAST(dlt AS INT), CAST(ts_sec * 1000000 + ts_usec AS INT), packet, error,
           CAST(min(max(length(packet), coalesce({{wire_bytes}}, 0)), {MAX_FRAME_BYTES}) AS INT)
    FROM packets
    WHERE typeof(packet) = 'blob' AND length(packet) > 0 AND dlt BETWEEN 1 AND 65535
          AND ts_sec * 1000000 + ts_usec >= 0
    ORDER BY rowid
"""


def parts(_head: bytes, _file: BufferedIOBase, name: str) -> Iterator[bytes]:
    """The log as pcapng, with an interface for each of its sources."""
    if not Path(name).is_file():
        raise InputError(f"{name}: a Kismet log cannot be read from a pipe or a URL; give its path")
    is_started = False
    try:
        with closing(_connect(Path(name))) as log:
            for part in _blocks(log):
                is_started = True
                yield part
    except (sqlite3.Error, MemoryError) as error:  # SQLite calls a wild length a lack of memory
        cause = str(error) or "a length is impossible"
        if is_started:
            raise DamageError(f"its database is damaged ({cause})") from None
        raise InputError(
            f"{name}: not a usable Kismet log ({cause}); "
            "give a .kismet file, repaired with kismetdb_clean if need be"
        ) from None
    if not is_started:
        raise InputError(f"{name}: holds no packets; run Kismet with kis_log_packets=true")


def _connect(path: Path) -> sqlite3.Connection:
    # The stream may be started by one thread and read on by another.
    log = sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True, check_same_thread=False)
    log.text_factory = bytes
    log.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_BLOCK_BYTES)
    # A log that was cut off is then read as far as it goes, and not refused whole.
    log.execute("PRAGMA writable_schema = ON")
    return log


def _blocks(log: sqlite3.Connection) -> Iterator[bytes]:
    columns = {name for (name,) in log.execute(STORED_COLUMNS)}
    if not columns >= NEEDED:
        raise sqlite3.DatabaseError("it has no table of packets")
    wire_bytes = "packet_full_len" if b"packet_full_len" in columns else "NULL"  # in newer logs
    rows = log.execute(PACKETS.format(wire_bytes=wire_bytes))
    interfaces: dict[tuple[bytes, int], int] = {}
    for source, link_type, time_us, frame, has_failed, length in rows:
        if not interfaces:
            yield _block(pcapng.SECTION, SECTION)
        if (source, link_type) not in interfaces:
            interfaces[source, link_type] = len(interfaces)
            yield _block(pcapng.INTERFACE, struct.pack("<H6x", link_type))
        interface = interfaces[source, link_type]
        header = struct.pack("<5I", interface, *divmod(time_us, 1 << 32), len(frame), length)
        yield _block(pcapng.ENHANCED_PACKET, header + frame, FAILED if has_failed else b"")


def _block(kind: int, body: bytes, options: bytes = b"") -> bytes:
    padding = -len(body) % 4
    length = struct.pack("<I", pcapng.EMPTY_BLOCK_BYTES + len(body) + padding + len(options))
    return b"".join((struct.pack("<I", kind), length, body, bytes(padding), options, length))
