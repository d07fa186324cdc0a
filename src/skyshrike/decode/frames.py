"""The loop that peels each frame's layers."""

from typing import NamedTuple

import numpy as np

from skyshrike.decode.arp import decode_arp
from skyshrike.decode.bluetooth import decode_bluetooth
from skyshrike.decode.cooked import decode_cooked
from skyshrike.decode.ethernet import decode_ethernet, decode_llc, decode_vlan
from skyshrike.decode.icmp import decode_icmp
from skyshrike.decode.ip import decode_ip
from skyshrike.decode.link_types import first_layer
from skyshrike.decode.mpls import decode_mpls
from skyshrike.decode.payload import recognise
from skyshrike.decode.ppp import PPPOE_BYTES, decode_ppp
from skyshrike.decode.radio_headers import decode_ppi, decode_prism, decode_radiotap
from skyshrike.decode.records import Content, Kind, Layer, Next, set_body
from skyshrike.decode.transport import decode_esp, decode_sctp, decode_tcp, decode_udp
from skyshrike.decode.tunnels import decode_gre, decode_udp_tunnel
from skyshrike.decode.wifi import decode_subframe, decode_wifi
from skyshrike.kernels.jit import Record, inline, kernel, step, widen
from skyshrike.kernels.memory import clear, new_record, record_type
from skyshrike.kernels.wire import Bytes

MAX_LAYERS = 32
MAX_SUBFRAMES = 256  # more than the largest aggregate holds
LOOPBACK_BYTES = 4
LAYERS = len(Layer)

_TOTALS = record_type(
    frames="i8", wire_bytes="i8", first_time="i8", last_time="i8", unsupported_link_type="i8"
)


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
        layer = first_layer(header.link_type)
        if layer == Layer.UNSUPPORTED_LINK:
            totals.unsupported_link_type = header.link_type

        subframe, wire_end = 0, widen(header.wire_bytes)
        for part in range(MAX_SUBFRAMES):
            packet = packets[count]
            clear(packet)
            packet.time, packet.input, packet.adapter = header.time, origin, header.interface
            ending, subframe, frequency = _decode(frame, wire_end, layer, subframe, packet)
            packet.body_at += header.at
            packet.frequency = frequency
            count += packet.kind != Kind.NONE
            if part == 0:
                tally.kinds[packet.kind] += 1
                (tally.partial if packet.kind else tally.skipped)[ending.value] += 1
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
    frame: Bytes, wire_end: int, layer: Layer, subframe: int, packet: Record
) -> tuple[Layer, int, int]:
    """Fill `packet`. Return how that ended, where a further subframe starts, and the frequency."""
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

        if layer == Layer.PAYLOAD:
            end = min(at + packet.payload_bytes, len(frame))
            set_body(packet, at, end)
            if end - at >= 2:
                packet.content = recognise(frame[at:end], packet)
            layer = Layer.DONE
        if layer >= Layer.DONE:
            return layer, following, frequency

        if layer == Layer.RADIOTAP or layer == Layer.PPI or layer == Layer.PRISM:
            layer, header_bytes, fcs_bytes, frequency = _decode_radio(frame[at:], layer, packet)
            at += header_bytes
            wire_end -= fcs_bytes
        elif layer == Layer.AGGREGATE:
            at, following = decode_subframe(frame, subframe or at, packet)
            layer = Layer.LLC
        else:
            layer, at = _decode_rarer(frame, at, wire_end, layer, packet)
    return Layer.TOO_MANY_LAYERS, 0, frequency


@step
def _decode_radio(header: Bytes, layer: Layer, packet: Record) -> tuple[Layer, int, int, int]:
    if layer == Layer.RADIOTAP:
        return decode_radiotap(header, packet)
    return decode_ppi(header, packet) if layer == Layer.PPI else decode_prism(header, packet)


@step
def _decode_rarer(frame: Bytes, at: int, wire_end: int, layer: Layer, packet: Record) -> Next:
    if layer == Layer.VLAN:
        return decode_vlan(frame, at, packet)
    if layer == Layer.WIFI or layer == Layer.WIFI_PADDED:
        return decode_wifi(frame, at, wire_end, layer == Layer.WIFI_PADDED, packet)
    if layer == Layer.LLC:
        return decode_llc(frame, at)
    if layer == Layer.COOKED or layer == Layer.COOKED_2:
        return decode_cooked(frame, layer, packet)
    if layer == Layer.LOOPBACK:  # its family's number differs between systems; IP's version tells
        return Layer.IP, at + LOOPBACK_BYTES
    if layer == Layer.ARP:
        return decode_arp(frame, at, packet)
    if layer == Layer.ICMP:
        return decode_icmp(frame, at, packet)
    if layer == Layer.SCTP:
        return decode_sctp(frame, at, packet)
    if layer == Layer.ESP:
        return decode_esp(frame, at, packet)
    if layer == Layer.TELEMETRY:
        packet.kind, packet.content = Kind.TELEMETRY, Content.MAVLINK
        set_body(packet, at, len(frame))
        return Layer.DONE, at
    if Layer.BLUETOOTH <= layer <= Layer.BLUETOOTH_NORDIC:
        return decode_bluetooth(frame, layer, packet)
    if layer == Layer.MPLS:
        return decode_mpls(frame, at)
    if layer == Layer.PPPOE or layer == Layer.PPP:
        return decode_ppp(frame, at + (PPPOE_BYTES if layer == Layer.PPPOE else 0))
    if layer == Layer.GRE:
        return decode_gre(frame, at)
    if layer == Layer.VXLAN or layer == Layer.GENEVE or layer == Layer.GTP:
        return decode_udp_tunnel(frame, at, layer)
    return layer, at
