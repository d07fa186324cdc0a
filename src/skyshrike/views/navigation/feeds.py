"""Who gives a vehicle its position, by GPS_INPUT or HIL_GPS.

A sender that begins before the flight, and has no rival, is trusted. It is known by its system and
component, as a router may deliver its messages from several addresses.
"""

from skyshrike.kernels.jit import Record, inline
from skyshrike.views.navigation.reception import ROW_SPACING_S
from skyshrike.views.navigation.state import displacement, has_position, is_aircraft, seconds_since

LIVE_S = 3.0  # a feed that has been silent this long may be replaced
GRACE_S = 3.0  # a log that begins in flight needs this long to show a steady feed
TWIN_M, TWIN_M_S = 200.0, 100.0  # further from its last position, it is another under that name


@inline
def follow_feed(vehicle: Record, reading: Record, sign: Record) -> None:
    feeder = vehicle.second_feeder if reading.receiver else vehicle.first_feeder
    sender = reading.system << 8 | reading.component
    silence_s = seconds_since(feeder.clock, reading)
    is_live = feeder.clock != 0 and silence_s <= LIVE_S
    flying_s = seconds_since(vehicle.flying_clock, reading) if vehicle.flying_clock else 0.0
    is_late = flying_s > GRACE_S and is_aircraft(vehicle)
    if feeder.clock and sender == feeder.sender:
        is_far = abs(displacement(feeder, reading)) > TWIN_M + TWIN_M_S * silence_s
        is_placed = has_position(feeder) and has_position(reading)
        is_trusted = not (is_live and is_late and is_placed and is_far)
    else:
        is_trusted = not (is_live or is_late)
    if is_trusted:
        feeder.sender, feeder.clock = sender, reading.clock
        feeder.latitude, feeder.longitude = reading.latitude, reading.longitude
        return

    vehicle.injected += 1
    if seconds_since(vehicle.feed_clock, reading) >= ROW_SPACING_S:
        vehicle.feed_clock = reading.clock
        sign.feeds, sign.injected, sign.rival = True, vehicle.injected, is_live
        sign.unfed_s = min(flying_s, silence_s) * is_late
        is_placed = vehicle.receiver.has_position
        sign.offset_m = abs(displacement(vehicle.receiver, reading)) if is_placed else -1
