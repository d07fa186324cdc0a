"""Which end of a link would be the drone, and what the two addresses are."""

from skyshrike.decode.addresses import MAC_GROUP_BIT, is_group, is_ipv4, is_public, network
from skyshrike.kernels.jit import Record, inline, step
from skyshrike.views.ends import set_ends
from skyshrike.views.links.state import MIN_SMALL, MIN_VIDEO_PACKETS


@inline
def _is_to_group(link: Record) -> bool:
    """For a link that nothing came back on. Without a netmask, .255 is the likely broadcast."""
    return (
        is_group(link.target_high, link.target_low)
        or link.target_mac & MAC_GROUP_BIT != 0
        or (is_ipv4(link.target_high, link.target_low) and link.target_low & 0xFF == 0xFF)
    )


@inline
def drone_half(link: Record, zero: Record, one: Record) -> int:
    """The drone says so, or gets the sticks, or sends the video, or is sent to. No group is one."""
    if min(zero.packets, one.packets) == 0 and _is_to_group(link):
        return int(link.first_half)
    if link.drone_votes:
        return int(link.drone_votes > 0)
    if (
        max(zero.sticks, one.sticks) >= MIN_SMALL
        and zero.video_packets + one.video_packets < MIN_VIDEO_PACKETS
    ):
        return int(zero.sticks > one.sticks)
    if zero.video_bytes != one.video_bytes:
        return int(one.video_bytes > zero.video_bytes)
    if zero.small != one.small:
        return int(zero.small > one.small)
    return int(link.first_half)


@inline
def _has_hopped(ttl: int) -> bool:
    """Hosts start from one of these. Zero is a side that was not heard."""
    return ttl != 0 and ttl != 32 and ttl != 64 and ttl != 128 and ttl != 255


@step
def describe_parties(link: Record, reverse: bool, window: Record) -> None:
    """Turn the window's copy of `link` so that its source is the drone, and class the ends."""
    ends = window.link
    if reverse:
        set_ends(ends, link, True)
        ends.source_mac, ends.target_mac = link.target_mac, link.source_mac
        ends.source_port, ends.target_port = link.target_port, link.source_port
        ends.source_ttl, ends.target_ttl = link.target_ttl, link.source_ttl
    window.to_group = window.up.packets == 0 and _is_to_group(ends)
    is_near = network(ends.source_high, ends.source_low) == network(
        ends.target_high, ends.target_low
    )
    if not (is_near or window.to_group):
        source_is_public = is_public(ends.source_high, ends.source_low)
        target_is_public = is_public(ends.target_high, ends.target_low)
        window.remote = source_is_public or target_is_public
        window.source_routed = source_is_public or _has_hopped(ends.source_ttl)
        window.target_routed = target_is_public or _has_hopped(ends.target_ttl)
