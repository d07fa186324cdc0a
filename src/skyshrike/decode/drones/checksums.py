"""The bit-reversed CRCs that DJI and Tello frames carry."""

import numpy as np

from skyshrike.kernels.jit import inline, step
from skyshrike.kernels.wire import Bytes, read_u8, read_u16_le

DJI_HEADER_SEED = 0x77
DJI_FRAME_SEED = 0x3692
DJI_HEADER_BYTES = 3


def _table(polynomial: int) -> np.ndarray:
    table = np.arange(256)
    for _ in range(8):
        table = table >> 1 ^ polynomial * (table & 1)
    return table.astype(np.uint16)


CRC8 = _table(0x8C)
CRC16 = _table(0x8408)


@inline
def crc_byte(table: np.ndarray, value: int, byte: int) -> int:
    return value >> 8 ^ table[(value ^ byte) & 0xFF]


@step
def crc(table: np.ndarray, value: int, data: Bytes, start: int, end: int) -> int:
    for at in range(start, end):
        value = crc_byte(table, value, read_u8(data, at))
    return value


@step
def has_dji_checksums(data: Bytes, start: int, end: int) -> bool:
    """Whether a frame has DJI's CRC-8 after its third byte and CRC-16 at its end."""
    header_end = start + DJI_HEADER_BYTES
    return (
        end <= len(data)
        and crc(CRC8, DJI_HEADER_SEED, data, start, header_end) == read_u8(data, header_end)
        and crc(CRC16, DJI_FRAME_SEED, data, start, end - 2) == read_u16_le(data, end - 2)
    )
