"""The loop that peels each frame's layers."""

from typing import NamedTuple

import numpy as np

from skyshrike.capture.frames import BAD_FCS
from skyshrike.decode.catalogue import HEADERS
from skyshrike.decode.dispatch import by_number
from skyshrike.decode.ethernet import decode_ethernet, decode_llc
from skyshrike.decode.ip import decode_ip
from skyshrike.decode.link_types import first_layer
from skyshrike.decode.payload import recognise
from skyshrike.decode.radio_headers import Heard, decode_ppi, decode_prism, decode_radiotap
from skyshrike.decode.records import (
    ETHER_TYPE,
    IP_PROTOCOL,
    LINK_TYPE,
    UDP_PORT,
    Kind,
    Layer,
    set_body,
)
from skyshrike.decode.transport import decode_tcp, decode_udp
from skyshrike.decode.wifi import decode_subframe, decode_wifi
from skyshrike.kernels.jit import Record, inline, kernel, step, widen
from skyshrike.kernels.memory import clear, new_record, record_type
from skyshrike.kernels.wire import Bytes

MAX_LAYERS = 32
MAX_SUBFRAMES = 256  # more than the largest aggregate holds
LAYERS = len(Layer)

_TOTALS = record_type(
    frames="i8", wire_bytes="i8", first_time="i8", last_time="i8", unsupported_link_type="i8"
)
_decode_listed = by_number(HEADERS)


class Tally(NamedTuple):
    """What decoding has met."""

    totals: Record
    kinds: np.ndarray  # frames by Kind
    skipped: np.ndarray  # frames that gave no packet, by the Layer that ended them
    partial: np.ndarray  # frames that gave one, likewise
    frequencies: np.ndarray  # frames by MHz


def new_tally() -> Tally:
    sizes = len(Kind), LAYERS, LAYERS, 1 << 16
    return Tally(new_record(_TOTALS), *(np.zeros(size, np.int64) for size in sizes))


@kernel
def decode_frames(
    data: Bytes, frames: np.ndarray, packets: np.ndarray, origin: int, tally: Tally
) -> tuple[int, int]:
    """Decode until frames or room run out. Return the frames used and the packets made."""
    count, totals = 0, tally.totals
    for done in range(len(frames)):
        if count + MAX_SUBFRAMES > len(packets):
            return done, count
        header = frames[done]
        frame = data[header.at : header.at + header.captured_bytes]
        subframe = widen(0)  # for a literal, Numba would compile `_decode` a second time
        for part in range(MAX_SUBFRAMES):
            packet = packets[count]
            clear(packet)
            packet.time, packet.input, packet.adapter = header.time, origin, header.interface
            ending, subframe, frequency = _decode(frame, header, subframe, packet, totals)
            packet.body_at += header.at
            packet.frequency = frequency
            count += packet.kind != Kind.NONE
            if part == 0:
                tally.kinds[packet.kind] += 1
                (tally.partial if packet.kind else tally.skipped)[ending] += 1
                tally.frequencies[frequency] += 1
            if not subframe:
                break

        totals.frames += 1
        totals.wire_bytes += header.wire_bytes
        totals.first_time = min(totals.first_time or header.time, header.time or totals.first_time)
        totals.last_time = max(totals.last_time, header.time)
    return len(frames), count


@inline
def _decode(
    frame: Bytes, header: Record, subframe: int, packet: Record, totals: Record
) -> tuple[int, int, int]:
    """Fill `packet`. Return how that ended, where a further subframe starts, and the frequency."""
    if header.fcs_bytes == BAD_FCS:
        return Layer.BAD_RADIO_CHECKSUM.value, 0, 0
    layer, wire_end = first_layer(widen(header.link_type)), header.wire_bytes - header.fcs_bytes
    at = following = frequency = 0
    for _ in range(MAX_LAYERS):
        if layer == Layer.ETHERNET:
            layer, at = decode_ethernet(frame, at, packet)
        if layer == Layer.IP:
            layer, at = decode_ip(frame, at, wire_end, packet)
        if layer == Layer.TCP:
            layer, at = decode_tcp(frame, at, packet)
        elif layer == Layer.UDP:
            layer, at = decode_udp(frame, at, packet)
        if layer >= LINK_TYPE:
            number = layer
            layer, at = _decode_listed(number, (_unlisted(number), at), frame, at, packet)
            if layer == Layer.UNSUPPORTED_LINK:
                totals.unsupported_link_type = number - LINK_TYPE

        if layer == Layer.PAYLOAD:
            end = min(at + packet.payload_bytes, len(frame))
            set_body(packet, at, end)
            if end - at >= 2:
                packet.content = recognise(frame[at:end], packet)
            layer = Layer.DONE.value
        if Layer.DONE <= layer < LINK_TYPE:
            return layer, following, frequency

        if layer == Layer.RADIOTAP or layer == Layer.PPI or layer == Layer.PRISM:
            layer, header_bytes, fcs_bytes, frequency = _decode_radio(frame[at:], layer, packet)
            at += header_bytes
            wire_end = min(wire_end, header.wire_bytes - fcs_bytes)
        elif layer == Layer.WIFI or layer == Layer.WIFI_PADDED:
            layer, at = decode_wifi(frame, at, wire_end, layer == Layer.WIFI_PADDED, packet)
        elif layer == Layer.AGGREGATE:
            at, following = decode_subframe(frame, subframe or at, packet)
            layer = Layer.LLC.value
        elif layer == Layer.LLC:
            layer, at = decode_llc(frame, at)
    return Layer.TOO_MANY_LAYERS.value, 0, frequency


@step
def _decode_radio(header: Bytes, layer: int, packet: Record) -> Heard:
    if layer == Layer.RADIOTAP:
        return decode_radiotap(header, packet)
    return decode_ppi(header, packet) if layer == Layer.PPI else decode_prism(header, packet)


@inline
def _unlisted(number: int) -> Layer:
    """What follows if no decoder has the number."""
    if number >= IP_PROTOCOL:
        return Layer.PAYLOAD if number >= UDP_PORT else Layer.DONE
    return Layer.OTHER_PROTOCOL if number >= ETHER_TYPE else Layer.UNSUPPORTED_LINK
