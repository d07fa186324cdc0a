"""Listening to a network interface through libpcap. Nothing is sent, and no radio is retuned."""

import ctypes as c
import select
import socket
import struct
import sys
from contextlib import suppress
from ctypes.util import find_library
from functools import cache
from typing import Self

import numpy as np

from skyshrike.errors import InputError
from skyshrike.kernels.wire import Bytes

BUFFER_BYTES = 128 << 20  # in the kernel, where frames wait while we are busy
DELIVERY_MS = 50  # the longest that the kernel holds a frame back

_NO_SUCH_DEVICE, _DENIED, _NOT_UP, _PROMISCUITY_DENIED = -5, -8, -9, -11
_ERROR_BYTES = 256
_NANOSECONDS = 1
_UNKNOWN_NETMASK = 0xFFFFFFFF
_GET_FLAGS, _UP, _RUNNING = 0x8913, 0x1, 0x40  # netdevice(7)

_P, _INT, _TEXT = c.c_void_p, c.c_int, c.c_char_p
_FUNCTIONS = {  # the result, then the arguments
    "pcap_create": (_P, _TEXT, _TEXT),
    "pcap_set_promisc": (_INT, _P, _INT),
    "pcap_set_timeout": (_INT, _P, _INT),
    "pcap_set_buffer_size": (_INT, _P, _INT),
    "pcap_set_tstamp_precision": (_INT, _P, _INT),
    "pcap_activate": (_INT, _P),
    "pcap_datalink": (_INT, _P),
    "pcap_setnonblock": (_INT, _P, _INT, _TEXT),
    "pcap_compile": (_INT, _P, _P, _TEXT, _INT, c.c_uint),
    "pcap_setfilter": (_INT, _P, _P),
    "pcap_freecode": (None, _P),
    "pcap_get_selectable_fd": (_INT, _P),
    "pcap_dispatch": (_INT, _P, _INT, _P, _P),
    "pcap_stats": (_INT, _P, _P),
    "pcap_geterr": (_TEXT, _P),
    "pcap_statustostr": (_TEXT, _INT),
    "pcap_close": (None, _P),
    "pcap_dump_fopen": (_P, _P, _P),
    "open_memstream": (_P, _P, _P),  # these are the C library's, which libpcap brings along
    "fflush": (_INT, _P),
    "rewind": (None, _P),
    "fclose": (_INT, _P),
    "free": (None, _P),
}


class CaptureError(InputError):
    """The interface cannot be listened to, or no longer."""


class Listener:
    """Gives the bytes of a pcap file, which libpcap writes to memory with no Python in between."""

    def __init__(self, interface: str, capture_filter: str | None) -> None:
        self._interface, self._pcap = interface, _library()
        self._text, self._size = _P(), c.c_size_t()
        self._drops = 0
        error = c.create_string_buffer(_ERROR_BYTES)
        self._handle = self._pcap.pcap_create(_encoded(interface), error)
        if not self._handle:
            raise CaptureError(f"{interface}: {error.value.decode(errors='replace')}")
        self._file = self._pcap.open_memstream(c.byref(self._text), c.byref(self._size))
        try:
            self._activate()
            if capture_filter:
                self._set_filter(capture_filter)
            descriptor = self._pcap.pcap_get_selectable_fd(self._handle)
            if descriptor < 0 or self._pcap.pcap_setnonblock(self._handle, True, error):
                raise CaptureError(f"{interface}: it cannot be waited on; {_pipe_from(interface)}")
            self._dumper = self._pcap.pcap_dump_fopen(self._handle, self._file)
            self._check(self._dumper is not None, "capture Ethernet or 802.11 frames")
        except CaptureError:
            self.close()
            raise
        self.link_type = self._pcap.pcap_datalink(self._handle)
        self._poll = select.poll()
        self._poll.register(descriptor, select.POLLIN)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def read(self, most_frames: int, timeout_s: float) -> Bytes:
        """The next whole records, if any come in time. The first call gives the file's header."""
        self._poll.poll(timeout_s * 1000)
        pcap = self._pcap
        count = pcap.pcap_dispatch(self._handle, most_frames, pcap.pcap_dump, self._dumper)
        self._check(count >= 0, "capture resumes when it is back")
        pcap.fflush(self._file)
        data = np.empty(self._size.value, np.uint8)
        c.memmove(data.ctypes.data, self._text, len(data))
        pcap.rewind(self._file)
        return data

    def new_drops(self) -> int:
        """Frames that the kernel had no room for, since the last call."""
        counts = (c.c_uint * 3)(0, self._drops, 0)  # received, dropped, dropped by the adapter
        self._pcap.pcap_stats(self._handle, counts)
        added, self._drops = (counts[1] - self._drops) % 2**32, counts[1]
        return added

    def link_trouble(self) -> str | None:
        import fcntl  # not on every system, as this module must be

        # Some of libpcap's devices, such as `any`, are no interface of the kernel's.
        with suppress(OSError), socket.socket(socket.AF_UNIX) as any_socket:
            answer = fcntl.ioctl(any_socket, _GET_FLAGS, _encoded(self._interface).ljust(40, b"\0"))
            (flags,) = struct.unpack_from("H", answer, 16)
            if not flags & _RUNNING:
                return "the interface has no link" if flags & _UP else "the interface is down"
        return None

    def close(self) -> None:
        self._pcap.fclose(self._file)
        self._pcap.free(self._text)
        self._pcap.pcap_close(self._handle)

    def _activate(self) -> None:
        self._pcap.pcap_set_promisc(self._handle, True)  # or a mirror port would give nothing
        self._pcap.pcap_set_timeout(self._handle, DELIVERY_MS)
        self._pcap.pcap_set_buffer_size(self._handle, BUFFER_BYTES)
        self._pcap.pcap_set_tstamp_precision(self._handle, _NANOSECONDS)  # as ids depend on times
        status = self._pcap.pcap_activate(self._handle)
        name = self._interface
        if status == _NO_SUCH_DEVICE:
            known = ", ".join(other for _, other in socket.if_nameindex())
            raise CaptureError(f"{name}: no such interface; choose from {known}, or - for a pipe")
        if status == _NOT_UP:
            raise CaptureError(f"{name}: the interface is down; run `ip link set {name} up`")
        if status in (_DENIED, _PROMISCUITY_DENIED):
            raise CaptureError(
                f"{name}: capturing needs the CAP_NET_RAW privilege; use sudo or the systemd unit, "
                f"or {_pipe_from(name)}"
            )
        if status < 0:
            cause = self._error() or self._pcap.pcap_statustostr(status).decode()
            raise CaptureError(f"{name}: {cause}; check it with `ip link show {name}`")

    def _set_filter(self, text: str) -> None:
        program, handle = (_P * 2)(), self._handle  # a length and a pointer
        remedy = f"correct the filter {text!r}, which is written as for tcpdump"
        failed = self._pcap.pcap_compile(handle, program, _encoded(text), True, _UNKNOWN_NETMASK)
        self._check(not failed, remedy)
        failed = self._pcap.pcap_setfilter(handle, program)
        self._pcap.pcap_freecode(program)
        self._check(not failed, remedy)

    def _check(self, has_worked: bool, remedy: str) -> None:
        if not has_worked:
            raise CaptureError(f"{self._interface}: {self._error()}; {remedy}")

    def _error(self) -> str:
        text = self._pcap.pcap_geterr(self._handle).decode(errors="replace")
        return text[:1].lower() + text[1:]


def _pipe_from(interface: str) -> str:
    return f"pipe a capture in: `dumpcap -i {interface} -w - | skyshrike watch -`"


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


@cache
def _library() -> c.CDLL:
    if sys.platform != "linux" or not (path := find_library("pcap")):
        raise InputError(
            "capturing needs Linux and libpcap (`apt install libpcap0.8`, `dnf install libpcap`); "
            f"or {_pipe_from('INTERFACE')}"
        )
    library = c.CDLL(path)
    for name, (result, *arguments) in _FUNCTIONS.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library
