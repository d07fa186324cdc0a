"""Reading what sensors send, so that whatever is stored can be read, merged and drawn."""

import json
import math
import re
from datetime import datetime
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct, field
from msgspec.structs import asdict, replace

from skyshrike.errors import InputError
from skyshrike.fusion.joining import PARTY_LISTS
from skyshrike.health import MOST_INPUTS, Health
from skyshrike.incident import KINDS, Evidence, Incident, in_utc
from skyshrike.times import as_text

MOST_RECORDS = 1000
MOST_RECORD_BYTES = 256_000
MOST_DEPTH = 12
MOST_DIGITS = 18  # of an integer; a longer one is read as a float
GREATEST_VALUE = 1e30  # of evidence; FLBS squares them
ID_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_.:-]{0,63}$"

T = TypeVar("T")
Id = Annotated[str, Meta(pattern=ID_PATTERN + r"(?!\n)")]
Name = Annotated[str, Meta(max_length=255)]
Line = Annotated[str, Meta(max_length=10_000)]
Names = Annotated[list[Name], Meta(max_length=64)]
Share = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=0, le=2**53)]
Time = Annotated[datetime, Meta(tz=True)]
Latitude = Annotated[float, Meta(ge=-90, le=90)]
Longitude = Annotated[float, Meta(ge=-180, le=180)]
Metres = Annotated[float, Meta(ge=-1e7, le=1e7)]


class _Unweighed(Struct):
    belief: Share
    ignorance: Share


# The details that the station reads. Some come from the air, so a bad one must not cost the
# incident: it is left out.
DETAILS: dict[str, Any] = {
    **dict.fromkeys(("mac", "serial", "operator_id", "ssid", "make"), Name),
    **dict.fromkeys(PARTY_LISTS, Names),
    **dict.fromkeys(("latitude", "operator_latitude"), Latitude),
    **dict.fromkeys(("longitude", "operator_longitude"), Longitude),
    "altitude_m": Metres,
    "feedback": _Unweighed,
}
_Fix = tuple[Time, Latitude, Longitude, Metres | None]
_SURROGATE = re.compile(r"[\ud800-\udfff]")


class EvidenceRecord(Struct):
    detector: Name
    belief: Share
    reason: str = ""
    rule: str = ""
    values: dict[str, Any] = {}


class IncidentRecord(Incident, frozen=True, kw_only=True):
    """An incident as `skyshrike scan --format json` prints it."""

    id: Id
    revision: Count = 1
    status: Literal["open", "closed", "merged"] = "closed"
    merged_into: Id | None = None
    sensor: Name = ""
    kind: Literal[KINDS]  # type: ignore[valid-type]
    start: Time
    end: Time
    source: Name | None = None
    target: Name | None = None
    belief: Share
    ignorance: Share = 0
    evidence: Annotated[list[EvidenceRecord], Meta(max_length=100)]  # type: ignore[assignment]
    details: dict[str, Any] = field(default_factory=dict)
    filter: str = ""
    input: str = ""


class HealthRecord(Health, frozen=True, kw_only=True):
    """What a live sensor says of itself."""

    sensor: Name = ""
    time: Time
    state: Literal["listening", "deaf", "stopped"]
    reason: Line = ""
    frames: Count = 0
    dropped: Count = 0
    inputs: Annotated[list[Line], Meta(max_length=MOST_INPUTS)] = field(default_factory=list)
    channels: Annotated[list[Count], Meta(max_length=1000)] = field(default_factory=list)


class Rejection(Struct):
    index: int
    reason: str


def read_batch(body: bytes) -> tuple[list[Incident], list[Rejection]]:
    document = _parse(body)
    records = document.get("incidents") if isinstance(document, dict) else None
    if not isinstance(records, list) or len(records) > MOST_RECORDS:
        raise InputError(f'send {{"incidents": [...]}} with at most {MOST_RECORDS:,} records')
    incidents, rejections = [], []
    for index, record in enumerate(records):
        try:
            incidents.append(_read_incident(record))
        except InputError as error:
            rejections.append(Rejection(index, str(error)))
    return incidents, rejections


def read_health(body: bytes) -> Health:
    health = read_object(body, HealthRecord)
    return replace(health, time=in_utc(health.time))


def read_object(body: bytes, kind: type[T]) -> T:
    return _convert(_parse(body), kind)


def _read_incident(value: object) -> Incident:
    record = _convert(value, IncidentRecord)
    if record.end < record.start:
        raise InputError("it ends before it starts")
    if (record.status == "merged") != (record.merged_into not in (None, record.id)):
        raise InputError("`merged_into` names another incident if the status is `merged`, only")
    evidence = [
        Evidence(one.detector, one.belief, one.reason, one.rule, _numbers(one.values))
        for one in record.evidence
    ]
    incident = replace(
        Incident(**asdict(record)),
        start=in_utc(record.start),
        end=in_utc(record.end),
        evidence=evidence,
        details=_sound_details(record.details),
    )
    if len(msgspec.json.encode(incident)) > MOST_RECORD_BYTES:
        raise InputError(f"it has over {MOST_RECORD_BYTES:,} bytes")
    return incident


def _parse(body: bytes) -> object:
    """Python's parser, unlike msgspec's, gets past the NaN or lone surrogate in one record."""
    try:
        return json.loads(body, parse_int=_integer)
    except ValueError as error:
        raise InputError(f"the body is not JSON: {error}") from None
    except RecursionError:
        raise InputError(f"the body is nested over {MOST_DEPTH} deep") from None


def _integer(digits: str) -> float:
    return int(digits) if len(digits) <= MOST_DIGITS else float(digits)


def _convert(value: object, kind: type[T]) -> T:
    try:
        return msgspec.convert(_plain(value, MOST_DEPTH), kind)
    except msgspec.ValidationError as error:
        raise InputError(str(error)[:200]) from None


def _plain(value: Any, depth: int) -> Any:
    """With nothing that strict JSON cannot hold."""
    kind = type(value)
    if kind is str:
        return value if value.isascii() else _SURROGATE.sub("\ufffd", value)
    if kind is float:
        return value if math.isfinite(value) else None
    if kind is not dict and kind is not list:
        return value
    if not depth:
        raise InputError(f"it is nested over {MOST_DEPTH} deep")
    if kind is list:
        return [_plain(one, depth - 1) for one in value]
    return {_plain(name, 0): _plain(one, depth - 1) for name, one in value.items()}


def _numbers(values: dict[str, Any]) -> dict[str, float]:
    return {
        name: float(one)
        for name, one in values.items()
        if isinstance(one, int | float) and abs(one) < GREATEST_VALUE
    }


def _sound_details(details: dict[str, Any]) -> dict[str, Any]:
    sound = {
        name: value
        for name, value in details.items()
        if name != "track" and (name not in DETAILS or _fits(value, DETAILS[name]))
    }
    if isinstance(track := details.get("track"), list):
        sound["track"] = list(filter(None, map(_sound_fix, track)))
    return sound


def _sound_fix(value: object) -> list[Any] | None:
    try:
        time, *place = msgspec.convert(value, _Fix)
        return [as_text(in_utc(time)), *place]
    except (msgspec.ValidationError, InputError):
        return None


def _fits(value: object, kind: Any) -> bool:
    try:
        msgspec.convert(value, kind)
    except msgspec.ValidationError:
        return False
    return True
