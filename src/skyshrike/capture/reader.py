"""One capture, recognised by its content and read a buffer at a time."""

from collections.abc import Generator, Iterator
from io import DEFAULT_BUFFER_SIZE, BufferedReader

import numpy as np

from skyshrike.capture import pcap, pcapng, tlog
from skyshrike.capture.compression import MAGIC_BYTES, Ahead, Unpacked, is_packed, unpacked
from skyshrike.capture.conversions import CONVERTERS, converted
from skyshrike.capture.frames import FRAME, MAX_BLOCK_BYTES, DamageError, Stop
from skyshrike.capture.inputs import Input, Origin, open_input, position_in
from skyshrike.errors import InputError
from skyshrike.kernels.wire import Bytes

BUFFER_BYTES = 1 << 20
MAX_FRAMES = 8192  # in one piece, so that a piece stays in the processor's cache
PEEK_BYTES = 4096
MAX_GAP_BYTES = 4 * MAX_BLOCK_BYTES  # without a frame, in a compressed file
WANTED = "give a pcap, pcapng or tlog file, or a flow log of Zeek, Suricata, Argus or CICFlowMeter"

_DAMAGE: dict[int, str] = {
    Stop.BAD_LENGTH: "a record with an impossible length",
    Stop.BAD_INTERFACE: "a malformed interface description",
    Stop.UNKNOWN_INTERFACE: "a packet from an interface that was never described",
    Stop.TOO_MANY_INTERFACES: f"more than {pcapng.MAX_INTERFACES} interfaces",
    Stop.UNKNOWN_VERSION: f"a section that is not of pcapng version {pcapng.VERSION}",
}
_LZ4_MAGIC = b"\x04\x22\x4d\x18"
# snoop, Network Monitor 1 and 2, NetXray, Sniffer and Omnipeek
_OTHER_SNIFFERS = b"snoop", b"RTSS", b"GMBU", b"XCP\0", b"TRSNIFF", b"\x7fver"


class Capture:
    """A live one gives frames as they come, without waiting for the buffer to fill."""

    def __init__(
        self,
        name: str,
        buffer_bytes: int = BUFFER_BYTES,
        is_live: bool = False,
        origin: Origin = None,
        ahead: Ahead = iter,
    ) -> None:
        self.name, self._is_live, self._origin, self._ahead = name, is_live, origin, ahead
        self.position = 0  # in the file as stored; stays 0 for a pipe
        self.interface_count = 0
        self.damage: str | None = None  # why reading ended early, or what it skipped
        self.remarks: list[str] = []  # what else makes its results less sure
        self._buffer = np.empty(buffer_bytes, np.uint8)
        self._is_drained = False

    def pieces(self) -> Generator[tuple[Bytes, np.ndarray]]:
        """Bytes, and the frames in them. Each piece is valid until the next is asked for."""
        # Python waits for more bytes before it gives those that it has buffered.
        buffering = MAGIC_BYTES if self._is_live else DEFAULT_BUFFER_SIZE
        try:
            with open_input(self.name, self._origin, buffering) as file:
                yield from self._walk(file)
        except OSError as error:
            raise InputError(f"{self.name}: cannot be read: {error.strerror}") from None

    def _walk(self, file: BufferedReader) -> Iterator[tuple[Bytes, np.ndarray]]:
        head = file.read(MAGIC_BYTES)
        stream = unpacked(head, file, self._ahead) or converted(head, file, self.name) or file
        data = self._refill(stream, memoryview(head if stream is file else b""))
        layout = self._recognise(data)
        frames = np.zeros(len(self._buffer) * MAX_FRAMES // BUFFER_BYTES or 1, FRAME)
        may_be_bomb = is_packed(head) and not self._is_live
        passed = at = last_end = 0
        while True:
            count, at, stop = layout.walk(data, at, frames)
            if count:
                self.position, self.interface_count = position_in(file), layout.interface_count
                last_end = passed + at
                yield data, frames[:count]
            if stop in _DAMAGE:
                self.damage = f"damaged at byte {passed + at}: {_DAMAGE[stop]}"
                break
            if stop == Stop.FRAMES_FULL:
                continue
            if may_be_bomb and passed + at - last_end > MAX_GAP_BYTES:
                self.damage = f"no frame in the {MAX_GAP_BYTES >> 20} MiB before byte {passed + at}"
                break
            if self._is_drained:
                if at < len(data) and not self.damage:
                    self.damage = f"cut off in the record at byte {passed + at}"
                if isinstance(layout, tlog.Tlog):
                    self.damage = layout.damage(self.damage, len(data) - at)
                break
            data, passed, at = self._refill(stream, data[at:].data), passed + at, 0
        if not isinstance(layout, tlog.Tlog):
            self.remarks = layout.remarks()

    def _refill(self, stream: BufferedReader | Unpacked, unread: memoryview) -> Bytes:
        """`unread`, followed by as much more as the buffer holds."""
        filled = len(unread)
        if filled == len(self._buffer):  # one record fills it; the formats limit their size
            self._buffer = np.empty(2 * filled, np.uint8)
        buffer = self._buffer.data
        buffer[:filled] = unread
        try:
            while filled < len(buffer):
                count = stream.readinto1(buffer[filled:])
                filled, self._is_drained = filled + count, not count
                if self._is_drained or self._is_live:
                    break
        except DamageError as error:
            self.damage, self._is_drained = str(error), True
        return self._buffer[:filled]

    def _recognise(self, data: Bytes) -> pcap.Pcap | pcapng.Pcapng | tlog.Tlog:
        head = data[:8].tobytes()
        if head[:4] in pcap.MAGICS:
            return pcap.Pcap()
        if head.startswith(pcapng.MAGIC):
            return pcapng.Pcapng()
        if tlog.is_tlog(data):
            return tlog.Tlog()
        raise InputError(f"{self.name}: {self._refusal(head)}")

    def _refusal(self, head: bytes) -> str:
        if is_packed(head) or head.startswith((_LZ4_MAGIC, *CONVERTERS)):
            return "not readable as it is packed; unpack it"
        if head.startswith(_OTHER_SNIFFERS):
            return "another sniffer's format; convert it with `editcap -F pcapng`"
        if self.damage:
            return f"{self.damage}; unpack it first, or copy it again"
        remedy = "pipe pcap or pcapng; for flow logs use scan --follow" if self._is_live else WANTED
        return f"{'not a capture' if head else 'empty'}; {remedy}"


def first_time(entry: Input) -> int:
    """When a capture starts, or 0 for a pipe. Raises InputError if it is no capture."""
    if entry.first_time is not None or entry.pipe:
        return entry.first_time or 0
    for _, frames in Capture(entry.name, PEEK_BYTES, origin=entry.url).pieces():
        return int(frames["time"][0])
    return 0
