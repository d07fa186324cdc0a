"""Links between a drone and its controller, at the rates and ports of open-source clients."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from skyshrike.samples import framing
from skyshrike.samples.framing import Sticks
from skyshrike.samples.packets import Host, Message, Packet, Route, dial, host, merge, neighbours
from skyshrike.samples.tcp import Connection
from skyshrike.samples.timing import app_ticks, log_uniform, pick, ticks
from skyshrike.samples.video import Video, over_rtp, over_tcp, over_udp

UNKNOWN = "unknown-sticks"


class Control(NamedTuple):
    frame: Callable[[int, Sticks], bytes]
    port: int
    per_s: float
    greeting: bytes = b""


class Telemetry(NamedTuple):
    frame: Callable[[int], bytes]
    per_s: float
    port: int | None = None  # None: back along the control route


class Stream(NamedTuple):
    carry: Callable[[Route, list[Message], Generator], list[Packet]]
    port: int


class Handshake(NamedTuple):
    """An exchange over TCP before the flight."""

    port: int
    request: bytes
    reply: bytes


@dataclass(frozen=True)
class Family:
    address: str
    control: Control
    stream: Stream
    telemetry: Telemetry | None = None
    handshakes: tuple[Handshake, ...] = ()

    @property
    def drone(self) -> Host:
        return host(self.address)

    @property
    def controller(self) -> Host:
        return neighbours(self.drone, 1)[0]


def _rtsp(port: int, url: str) -> Handshake:
    request = f"PLAY {url} RTSP/1.0\r\nCSeq: 1\r\n\r\n".encode()
    return Handshake(port, request, b"RTSP/1.0 200 OK\r\nCSeq: 1\r\n\r\n")


_DISCOVERY = Handshake(
    44444,
    b'{"controller_type":"phone","controller_name":"sample","d2c_port":43210}',
    b'{"status":0,"c2d_port":54321}\0',
)
_BEBOP = Family(
    "192.168.42.1",
    Control(framing.arsdk_sticks, 54321, 40),
    Stream(over_rtp, 55004),
    Telemetry(framing.arsdk_attitude, 15, 43210),
    (_DISCOVERY,),
)

FAMILIES = {
    "tello-app": Family(
        "192.168.10.1",
        Control(framing.tello_sticks, 8889, 50, greeting=b"conn_req:\x96\x17"),
        Stream(over_udp, 6038),
        Telemetry(framing.tello_status, 10),
    ),
    "tello-sdk": Family(
        "192.168.10.1",
        Control(framing.tello_sdk_sticks, 8889, 20, greeting=b"command"),
        Stream(over_udp, 11111),
        Telemetry(framing.tello_sdk_state, 10, 8890),
    ),
    "ar-drone": Family(
        "192.168.1.1",
        Control(framing.at_commands, 5556, 1 / 0.03),
        Stream(over_tcp, 5555),
        Telemetry(framing.navdata, 15, 5554),
    ),
    "bebop": _BEBOP,
    "anafi": replace(_BEBOP, handshakes=(_DISCOVERY, _rtsp(554, "rtsp://192.168.42.1/live"))),
    "s20-udp8080": Family(
        "172.16.10.1", Control(framing.long_toy_sticks, 8080, 80), Stream(over_udp, 8888)
    ),
    "wifi-uav-udp8800": Family(
        "192.168.169.1", Control(framing.wifi_uav_sticks, 8800, 80), Stream(over_udp, 8800)
    ),
    "ky-ufo-udp7099": Family(
        "192.168.1.1",
        Control(framing.e88_sticks, 7099, 20),
        Stream(over_tcp, 7070),
        handshakes=(_rtsp(7070, "rtsp://192.168.1.1:7070/webcam"),),
    ),
    "wifi-cam-udp8090": Family(
        "192.168.4.153", Control(framing.short_toy_sticks, 8090, 25), Stream(over_udp, 8080)
    ),
    "jjrc-tcp8888-udp8080": Family(
        "192.168.0.1", Control(framing.jjrc_sticks, 8080, 20), Stream(over_tcp, 8888)
    ),
    # Only the ports are documented; frame and rate are those of similar toys.
    "lewei-udp50000": Family(
        "192.168.0.1", Control(framing.short_toy_sticks, 50000, 20), Stream(over_tcp, 7060)
    ),
    "mavlink-udp": Family(
        "192.168.144.10",
        Control(framing.mavlink_control, 14550, framing.MAVLINK_CONTROL_PER_S),
        Stream(over_rtp, 5600),
        Telemetry(framing.mavlink_telemetry, 10),
    ),
    # Real framing and checksums, without the session header that DJI's apps put in front.
    "dji-duml": Family(
        "192.168.2.1",
        Control(framing.duml_sticks, 9003, 50),
        Stream(over_udp, 9003),
        Telemetry(framing.duml_status, 10),
    ),
    # Its frame, rate and video transport are drawn anew for every link.
    UNKNOWN: Family(
        "192.168.99.1",
        Control(partial(framing.invented_sticks, b"\xa5\x5a", 0), 41000, 30),
        Stream(over_udp, 41001),
    ),
}


def drone_link(
    family: str,
    seconds: float,
    rng: Generator,
    *,
    drone: Host | None = None,
    controller: Host | None = None,
    video: Video | None = None,
) -> list[Packet]:
    """A flight. The parties default to the family's, and the video is drawn unless given."""
    make = _reinvented(FAMILIES[family], rng) if family == UNKNOWN else FAMILIES[family]
    drone, controller = drone or make.drone, controller or make.controller
    uplink = dial(controller, drone, make.control.port, rng)
    packets = uplink.datagrams(_commands(make.control, seconds, rng))
    for port, request, reply in make.handshakes:
        connection = Connection(dial(controller, drone, port, rng), 0.0, rng)
        packets += connection.request(request).reply(reply).close()
    if make.telemetry:
        frame, per_s, own_port = make.telemetry
        route = Route(drone, controller, own_port, own_port) if own_port else uplink.back
        times_s = ticks(per_s, seconds, rng, jitter=log_uniform(0.01, 0.3, rng))
        packets += route.datagrams((time_s, frame(count)) for count, time_s in enumerate(times_s))
    carry, port = make.stream
    downlink = dial(controller, drone, port, rng).back
    if carry is not over_tcp:
        downlink = downlink._replace(target_port=port)
    return merge(packets, carry(downlink, (video or Video.draw(rng)).frames(seconds, rng), rng))


def _reinvented(make: Family, rng: Generator) -> Family:
    frame = partial(framing.invented_sticks, b"\xa5" + rng.bytes(1), int(log_uniform(1, 120, rng)))
    return replace(
        make,
        control=make.control._replace(frame=frame, per_s=log_uniform(10, 100, rng)),
        stream=make.stream._replace(carry=pick([over_udp, over_rtp, over_tcp], rng)),
    )


def _commands(control: Control, seconds: float, rng: Generator) -> list[Message]:
    """The pilot leaves each stick centred most of the time, and moves it smoothly."""
    times_s = app_ticks(control.per_s, seconds, rng)
    moves_s = np.arange(0, seconds + 1, rng.uniform(0.4, 1.5))
    shape = len(Sticks._fields), len(moves_s)
    positions = np.where(rng.random(shape) < 0.2, rng.uniform(-1, 1, shape), 0)
    axes = np.column_stack([np.interp(times_s, moves_s, axis) for axis in positions]).tolist()
    greeting = [(0.0, control.greeting)] if control.greeting else []
    return greeting + [
        (time_s, control.frame(count, Sticks(*axes[count]))) for count, time_s in enumerate(times_s)
    ]
