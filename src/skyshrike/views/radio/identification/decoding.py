"""From frames to their claims."""

import numpy as np

from skyshrike.kernels.jit import Record, kernel, step
from skyshrike.kernels.wire import Bytes
from skyshrike.views.radio.identification.astm import decode_astm
from skyshrike.views.radio.identification.claim import CLAIM, empty_claim
from skyshrike.views.radio.identification.dji import decode_dji
from skyshrike.views.radio.identification.french import decode_french


def claims_of(frames: np.ndarray, bodies: Bytes) -> np.ndarray:
    claims = np.empty(len(frames), CLAIM)
    if len(frames):
        _decode_all(frames, bodies, claims)
    return claims


@kernel
def _decode_all(frames: np.ndarray, bodies: Bytes, claims: np.ndarray) -> None:
    for row in range(len(frames)):
        decode_claim(frames[row], bodies, claims[row])


@step
def decode_claim(frame: Record, bodies: Bytes, claim: Record) -> None:
    empty_claim(claim)
    # The most exact scheme comes last, so that its position stands.
    if frame.french_bytes:
        decode_french(bodies[frame.french_at : frame.french_at + frame.french_bytes], claim)
    if frame.dji_bytes:
        decode_dji(bodies[frame.dji_at : frame.dji_at + frame.dji_bytes], claim)
    if frame.astm_bytes:
        decode_astm(bodies[frame.astm_at : frame.astm_at + frame.astm_bytes], claim)
