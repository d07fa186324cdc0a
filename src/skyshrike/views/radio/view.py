"""The `radio` view: a row for each management frame and Bluetooth advertisement."""

from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from skyshrike.stream.batches import Batch
from skyshrike.views.radio.frames import radio_frames
from skyshrike.views.radio.identification.claim import IdType, Scheme, Status
from skyshrike.views.radio.identification.decoding import claims_of
from skyshrike.views.radio.records import Carrier, Security, Subtype
from skyshrike.views.radio.repeats import distinct
from skyshrike.views.radio.text import channel, known, looked_up, named, texts
from skyshrike.views.schema import TIME, Column, fields, select
from skyshrike.views.text import mac_text


def _of(column: str, *subtypes: Subtype) -> pl.Expr:
    is_one = pl.any_horizontal(pl.col("subtype") == one.value for one in subtypes)
    return pl.when(is_one & ~pl.col("protected")).then(column)


def _on_wifi(column: str) -> pl.Expr:
    return pl.when(pl.col("carrier") == Carrier.WIFI.value).then(column)


def _claimed(name: str, unit: str, meaning: str) -> Column:
    return Column(name, unit, meaning, pl.col(name).fill_nan(None))


_OFFERS = Subtype.BEACON, Subtype.PROBE_RESPONSE
_PARTINGS = Subtype.DEAUTHENTICATION, Subtype.DISASSOCIATION
_ANSWERS = Subtype.AUTHENTICATION, Subtype.ASSOCIATION_RESPONSE, Subtype.REASSOCIATION_RESPONSE
_FIRST_SCHEMES = [
    next((one.name.lower() for one in Scheme if bits & one), None)
    for bits in range(sum(Scheme) + 1)
]
_SCHEME = looked_up("schemes", _FIRST_SCHEMES)

COLUMNS = (
    Column("time", "UTC", "When it was captured", pl.col("time").cast(TIME)),
    Column("carrier", "", "`wifi`, `bluetooth-4` or `bluetooth-5`", named("carrier", Carrier)),
    Column("subtype", "", "Such as `beacon` or `advertisement`", named("subtype", Subtype)),
    Column("transmitter", "", "Its MAC address"),
    Column("receiver", "", "Its MAC address", _on_wifi("receiver")),
    Column("bssid", "", "The network's address", _on_wifi("bssid")),
    Column("sequence", "", "The 802.11 sequence number", _on_wifi("sequence")),
    Column("frequency_mhz", "MHz", "To which the Wi-Fi adapter was tuned", known("frequency")),
    Column("channel", "", "As announced, or else from the frequency", channel()),
    Column("signal_dbm", "dBm", "At the adapter", known("signal")),
    Column("ssid", "", "The network's name; bytes that are not UTF-8 read as `\\xff`"),
    Column("security", "", "Such as `open` or `wpa2`", named("security", filter(None, Security))),
    Column("timestamp_us", "µs", "The access point's timer", _of("timestamp", *_OFFERS)),
    Column("interval_tu", "1,024 µs", "Between beacons, as announced", _of("interval", *_OFFERS)),
    Column("reason", "", "The code of a deauthentication or the like", _of("reason", *_PARTINGS)),
    Column("status", "", "The code that answers a request to join", _of("status", *_ANSWERS)),
    Column("protected", "", "Whether its body is encrypted"),
    Column("damaged", "", "Whether it is cut short or malformed"),
    Column("scheme", "", "Of a drone's identification: `astm`, `dji` or `french`", _SCHEME),
    Column("serial", "", "The aircraft's serial, or else its other id"),
    Column(
        "id_type",
        "",
        "What `serial` holds, such as `serial` or `session`",
        pl.when(pl.col("serial").is_not_null()).then(named("id_type", IdType)),
    ),
    Column("second_id", "", "A further id in the same frame"),
    Column("operator_id", "", "The operator's registration"),
    Column("description", "", "The operator's own words on the flight"),
    Column("state", "", "Such as `ground` or `airborne`", named("state", filter(None, Status))),
    _claimed("latitude", "°", "Of the aircraft"),
    _claimed("longitude", "°", "Of the aircraft"),
    _claimed("altitude_m", "m", "By satellite, or else by pressure"),
    _claimed("height_m", "m", "Over the ground or the take-off point"),
    _claimed("speed_m_per_s", "m/s", "Over the ground"),
    _claimed("heading", "°", "Of its course, clockwise from north"),
    _claimed("operator_latitude", "°", "Of the operator or the take-off point"),
    _claimed("operator_longitude", "°", "Of the operator or the take-off point"),
)


def parts(batches: Iterable[Batch]) -> Iterator[pl.DataFrame]:
    for batch in batches:
        frames = radio_frames(batch)
        if len(frames) or batch.is_last:
            yield radio_frame(frames, batch)


def radio_frame(frames: np.ndarray, batch: Batch) -> pl.DataFrame:
    claims = claims_of(frames, batch.bodies)
    numbers = {"id_type": claims["id"]["type"], "state": claims["status"]}
    words = _names(frames).to_dict() | _claimed_texts(claims).to_dict()
    return select({**fields(claims), **fields(frames), **numbers, **words}, COLUMNS)


def _names(frames: np.ndarray) -> pl.DataFrame:
    few, places = distinct(frames, "transmitter", "ssid")
    ends = {end: mac_text(few[end]) for end in ("transmitter", "receiver", "bssid")}
    return pl.DataFrame(ends | {"ssid": texts(few["ssid"])})[places]


def _claimed_texts(claims: np.ndarray) -> pl.DataFrame:
    few, places = distinct(claims, "id", "description")
    ids = {"serial": texts(few["id"]["text"]), "second_id": texts(few["second_id"]["text"])}
    words = {name: texts(few[name]) for name in ("operator_id", "description")}
    return pl.DataFrame(ids | words)[places]
