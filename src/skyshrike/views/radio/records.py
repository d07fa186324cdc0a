"""The record of one announcement, and the names for what its fields hold."""

from enum import IntEnum, auto

from skyshrike.kernels.memory import record_type

MAX_SSID_BYTES = 32
SEQUENCE_NUMBERS = 4096

RADIO_FRAME = record_type(
    time="i8",  # these four, and the frequency and signal, as in the packet
    clock="i8",
    tick="u4",
    input="u4",
    transmitter="i8",
    receiver="i8",  # 0 for Bluetooth, as is the BSSID
    bssid="i8",
    ssid=("u1", MAX_SSID_BYTES),
    ssid_key="i8",  # a hash of the name; 0 if it is hidden: missing, empty or all zeros
    timestamp="i8",  # of a beacon or probe response: the sender's timer, in microseconds
    # Where a drone's identification lies in the batch's bodies; each has 0 bytes if absent.
    astm_at="u4",
    dji_at="u4",
    french_at="u4",
    astm_bytes="u1",
    dji_bytes="u1",
    french_bytes="u1",
    identifies="?",  # by any of them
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
