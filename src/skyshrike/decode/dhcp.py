"""DHCP clients' requests for an address, and servers' replies (RFC 2131)."""

from skyshrike.decode.records import Content
from skyshrike.kernels.jit import Record, step
from skyshrike.kernels.wire import Bytes, read_mac, read_u8, read_u32_be

SERVER_PORT = 67
BOOT_REQUEST_ON_ETHERNET = 0x010106
BOOT_REPLY_ON_ETHERNET = 0x020106
CLIENT_ADDRESS_AT = 12
RELAY_AT = 24
CLIENT_MAC_AT = 28
OPTIONS_AT = 240
MESSAGE_TYPE_OPTION = 53
DISCOVER = 1
REQUEST = 3


@step
def recognise_dhcp(payload: Bytes, packet: Record) -> Content:
    operation = read_u32_be(payload, 0) >> 8 if len(payload) >= CLIENT_MAC_AT + 6 else 0
    if operation != BOOT_REQUEST_ON_ETHERNET:
        return Content.DHCP_REPLY if operation == BOOT_REPLY_ON_ETHERNET else Content.UNKNOWN
    if read_u32_be(payload, CLIENT_ADDRESS_AT):  # a renewal takes nothing from the pool
        return Content.UNKNOWN
    at = OPTIONS_AT
    while at + 2 < len(payload) and read_u8(payload, at) != MESSAGE_TYPE_OPTION:
        at += 2 + read_u8(payload, at + 1) if read_u8(payload, at) else 1
    is_snapped = at + 2 >= len(payload)
    kind = DISCOVER if is_snapped else read_u8(payload, at + 2)
    if kind != DISCOVER and kind != REQUEST:
        return Content.UNKNOWN
    packet.detail = read_mac(payload, CLIENT_MAC_AT)
    return Content.DHCP_RELAYED if read_u32_be(payload, RELAY_AT) else Content.DHCP_REQUEST
