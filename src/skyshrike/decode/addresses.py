"""Any station's address as two words, high and low.

IPv6 fills both. IPv4 is mapped into ::ffff:0:0/96, and a MAC address into the discard prefix
100::/64, which no real host has. Zero is no address.
"""

from skyshrike.kernels.jit import inline, step

IPV4_MARK = 0xFFFF << 32
MAC_HIGH = 0x0100 << 48
MAC_GROUP_BIT = 1 << 40
MAC_LOCAL_BIT = 1 << 41  # set in the addresses that phones make up


@inline
def is_ipv4(high: int, low: int) -> bool:
    return high == 0 and low >> 32 == 0xFFFF


@step
def is_group(high: int, low: int) -> bool:
    """Whether the address is a multicast or the all-hosts broadcast."""
    if is_ipv4(high, low):
        return low >> 28 & 0xF == 0xE or low & 0xFFFFFFFF == 0xFFFFFFFF
    if high == MAC_HIGH:
        return low & MAC_GROUP_BIT != 0
    return high >> 56 == -1


@step
def is_public(high: int, low: int) -> bool:
    """Whether the address is a host's that the internet can route to."""
    if not is_ipv4(high, low):
        return high >> 61 == 1
    first, second = low >> 24 & 0xFF, low >> 16 & 0xFF
    return not (
        first == 0
        or first == 10
        or first == 127
        or first >= 224
        or (first == 100 and second >> 6 == 1)
        or (first == 169 and second == 254)
        or (first == 172 and second >> 4 == 1)
        or (first == 192 and second == 168)
    )


@inline
def network(high: int, low: int) -> int:
    """The same number for all addresses of an IPv4 /24 or an IPv6 /64."""
    return high if high else low >> 8
