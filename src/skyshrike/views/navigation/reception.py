"""How well the receiver hears its satellites, and what it says of interference."""

from skyshrike.kernels.jit import Record, inline
from skyshrike.views.navigation.state import FRESH_S, THREE_D, is_aircraft, is_upset, seconds_since

GOOD_SATELLITES = 7
STEADY_S = 2.0  # of good fixes in flight, before there is anything to lose
SETTING_PER_S = 0.05  # satellites; the usual count follows a fall no faster than this
FADING_SHARE = 0.85  # of the usual count; banking hides one or two
SCARCE_SHARE = 0.5
SUSPECTED = 2  # a spoofing or jamming state; 3 is certain
LEAST_QUALITY_DROP = 2
RUN_UP_S = 3.0  # motors and transmitters add their own noise at take-off
ROW_SPACING_S = 1.0
OUTAGE_SPACING_S = 0.4


@inline
def is_good(fix: Record) -> bool:
    return fix.fix_type >= THREE_D and not 0 < fix.satellites < GOOD_SATELLITES


@inline
def follow_reception(vehicle: Record, fix: Record, pause_s: float, sign: Record) -> None:
    usual = max(vehicle.usual_satellites - SETTING_PER_S * pause_s, fix.satellites)
    is_lost = fix.fix_type < THREE_D
    share = fix.satellites / usual if fix.satellites else 1.0 - is_lost
    vehicle.usual_satellites, vehicle.satellite_share = usual, share
    is_upright = not is_upset(vehicle, fix, FRESH_S)  # or else the antenna may face the ground
    has_spare = seconds_since(vehicle.spare_clock, fix) <= FRESH_S  # a jammer would deafen both
    if not (vehicle.flying_clock and is_aircraft(vehicle) and is_upright):
        vehicle.good_s = 0
    elif is_good(fix) and share > SCARCE_SHARE:
        vehicle.good_s += min(pause_s, FRESH_S)

    is_watched = vehicle.good_s >= STEADY_S and not has_spare
    is_fading = is_watched and (is_lost or share < FADING_SHARE)
    is_scarce = is_watched and share <= SCARCE_SHARE and not is_good(fix)
    vehicle.fading_time = _since(vehicle.fading_time, is_fading, fix.time)
    vehicle.scarce_clock = _since(vehicle.scarce_clock, is_scarce, fix.clock)
    vehicle.lost_clock = _since(vehicle.lost_clock, is_watched and is_lost, fix.clock)
    is_due = seconds_since(vehicle.outage_clock, fix) >= OUTAGE_SPACING_S
    if (vehicle.lost_clock or vehicle.scarce_clock) and is_due:
        vehicle.outage_clock = fix.clock
        sign.outages, sign.start, sign.usual_satellites = True, vehicle.fading_time, usual
        sign.lost_s = seconds_since(vehicle.lost_clock, fix) if vehicle.lost_clock else 0
        sign.scarce_s = seconds_since(vehicle.scarce_clock, fix) if vehicle.scarce_clock else 0


@inline
def follow_warnings(vehicle: Record, reading: Record, sign: Record) -> None:
    if reading.quality >= 0:
        is_under_way = (
            vehicle.flying_clock and seconds_since(vehicle.flying_clock, reading) > RUN_UP_S
        )
        vehicle.usual_quality = max(vehicle.usual_quality if is_under_way else 0, reading.quality)
        sign.quality_drop = vehicle.usual_quality - reading.quality
        is_noisy = sign.quality_drop >= LEAST_QUALITY_DROP
        vehicle.noisy_time = _since(vehicle.noisy_time, is_noisy, reading.time)
    is_warned = (
        vehicle.noisy_time or max(reading.spoofing_state, reading.jamming_state) >= SUSPECTED
    )
    if is_warned and seconds_since(vehicle.warning_clock, reading) >= ROW_SPACING_S:
        vehicle.warning_clock = reading.clock
        sign.warnings, sign.start = True, vehicle.noisy_time or reading.time
        sign.satellite_share = vehicle.satellite_share if vehicle.good_s >= STEADY_S else 1


@inline
def _since(began: int, holds: bool, now: int) -> int:
    """When a condition began to hold, or 0 if it does not."""
    return (began or now) if holds else 0
