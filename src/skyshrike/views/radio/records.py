"""The record of one announcement, and the names for what its fields hold."""

from enum import IntEnum, auto

from skyshrike.kernels.memory import record_type

MAX_SSID_BYTES = 32

RADIO_FRAME = record_type(
    time="i8",  # these four, and the frequency and signal, as in the packet
    clock="i8",
    tick="u4",
    input="u4",
    transmitter="i8",
    receiver="i8",  # 0 for Bluetooth, as is the BSSID
    bssid="i8",
    # Of beacons and probe responses. Other frames that name a network have its SSID alone.
    timestamp="i8",  # the sender's timer, in microseconds
    fingerprint="i8",  # of the elements that an access point does not change as it runs
    ssid_key="i8",  # a hash of the name; 0 if it is hidden: missing, empty or all zeros
    ssid=("u1", MAX_SSID_BYTES),
    # Where a drone's identification lies in the batch's bodies; each has 0 bytes if absent.
    astm_at="u4",
    dji_at="u4",
    french_at="u4",
    astm_bytes="u1",
    dji_bytes="u1",
    french_bytes="u1",
    ssid_bytes="u1",
    interval="u2",  # between beacons, in units of 1,024 microseconds
    capabilities="u2",
    sequence="u2",
    frequency="u2",
    reason="u2",  # of a deauthentication or disassociation that is not protected
    status="u2",  # of an authentication, or a response to association or reassociation
    signal="i1",
    channel="u1",  # as announced; 0 if it is not
    carrier="u1",
    subtype="u1",
    security="u1",
    protected="?",
    retry="?",
    damaged="?",  # cut short or malformed, so fields beyond the header may be missing or wrong
)


class Carrier(IntEnum):
    WIFI = 0
    BLUETOOTH_4 = auto()
    BLUETOOTH_5 = auto()


class Subtype(IntEnum):
    """802.11's own numbers, and one for all of Bluetooth."""

    ASSOCIATION_REQUEST = 0
    ASSOCIATION_RESPONSE = 1
    REASSOCIATION_REQUEST = 2
    REASSOCIATION_RESPONSE = 3
    PROBE_REQUEST = 4
    PROBE_RESPONSE = 5
    BEACON = 8
    DISASSOCIATION = 10
    AUTHENTICATION = 11
    DEAUTHENTICATION = 12
    ACTION = 13
    ACTION_NO_ACK = 14
    ADVERTISEMENT = 16


class Security(IntEnum):
    """What a network offers, from the weakest up."""

    UNKNOWN = 0
    OPEN = auto()
    WEP = auto()
    OWE = auto()
    WPA = auto()
    WPA2 = auto()
    WPA2_WPA3 = auto()
    WPA3 = auto()
    ENTERPRISE = auto()


def air_text(raw: bytes) -> str:
    r"""Valid Unicode, without the padding.

    >>> air_text(b"caf\xc3\xa9 \xff\0\0")
    'café \\xff'
    """
    return raw.rstrip(b"\0").decode("utf-8", "backslashreplace")
