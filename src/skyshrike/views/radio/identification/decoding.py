"""From frames to their claims."""

import numpy as np

from skyshrike.kernels.jit import kernel
from skyshrike.kernels.wire import Bytes
from skyshrike.views.radio.identification.astm import decode_astm
from skyshrike.views.radio.identification.claim import CLAIM
from skyshrike.views.radio.identification.dji import decode_dji
from skyshrike.views.radio.identification.french import decode_french


def identifies(frames: np.ndarray) -> np.ndarray:
    """Which frames have an element of any scheme."""
    return (frames["astm_bytes"] | frames["dji_bytes"] | frames["french_bytes"]) > 0


def claims_of(frames: np.ndarray, picks: np.ndarray, bodies: Bytes) -> np.ndarray:
    """A claim for each picked frame."""
    claims = np.zeros(len(picks), CLAIM)
    if len(picks):
        _decode(frames, picks, bodies, claims)
    return claims


@kernel
def _decode(frames: np.ndarray, picks: np.ndarray, bodies: Bytes, claims: np.ndarray) -> None:
    for row in range(len(picks)):
        frame, claim = frames[picks[row]], claims[row]
        claim.latitude = claim.longitude = claim.altitude_m = claim.height_m = np.nan
        claim.operator_latitude = claim.operator_longitude = np.nan
        claim.speed_m_per_s = claim.heading = np.nan
        # The most exact scheme comes last, so that its position stands.
        if frame.french_bytes:
            decode_french(bodies[frame.french_at : frame.french_at + frame.french_bytes], claim)
        if frame.dji_bytes:
            decode_dji(bodies[frame.dji_at : frame.dji_at + frame.dji_bytes], claim)
        if frame.astm_bytes:
            decode_astm(bodies[frame.astm_at : frame.astm_at + frame.astm_bytes], claim)
