"""Several sensors' reports of one event, as one incident."""

import re
from datetime import datetime
from itertools import pairwise
from typing import Any

from msgspec.structs import replace

from skyshrike.fusion.feedback_cases import unweighed
from skyshrike.fusion.joining import JOINED_DETAILS, PARTY_LISTS, thinned
from skyshrike.fusion.witnesses import REMOTE_ID_DETECTOR, witnesses
from skyshrike.incident import MOST_PARTIES, Evidence, Incident, Severity
from skyshrike.station.schema import as_ms
from skyshrike.words import is_mac

RAISING_DETAILS = "inside_geofence", "drone"  # for which a sensor has added a step of severity
CALL_OUT_DETAILS = "remote_id", "carriers_heard"


def fused(records: list[Incident]) -> Incident:
    """It has the words of the most severe and most believed."""
    if len(records) == 1:
        return records[0]
    records = sorted(records, key=lambda one: (-one.severity.rank, -one.belief))
    lead, records = records[0], list(map(unweighed, records))  # the station has its own feedback
    evidence = _strongest(records)
    belief, ignorance = _belief(evidence, records)
    sources = [one.source for one in records if one.source]
    whole = replace(
        lead,
        start=min(one.start for one in records),
        end=max(one.end for one in records),
        source=min(sources, key=is_mac, default=None),
        target=next((one.target for one in records if one.target), None),
        belief=belief,
        ignorance=ignorance,
        evidence=evidence,
        details=_details(records),
    )
    has_remote_id = any(piece.detector == REMOTE_ID_DETECTOR for piece in evidence)
    return _without_call_out(whole) if has_remote_id else whole


def joint_severity(records: list[Incident]) -> Severity:
    """The worst; or what one sensor would have given, had it heard each one's detectors."""
    worst = max((one.severity for one in records), key=lambda one: one.rank)
    alarms = [unweighed(one) for one in records if one.severity != Severity.INFO]
    if not _are_independent([{piece.detector for piece in one.evidence} for one in alarms]):
        return worst
    steps = [any(name in one.details for name in RAISING_DETAILS) for one in alarms]
    plain = max(one.severity.rank - step for one, step in zip(alarms, steps, strict=True))
    if plain < Severity.MEDIUM.rank:
        return worst
    agreed = Severity.HIGH.raised() if any(steps) else Severity.HIGH
    return max(worst, agreed, key=lambda one: one.rank)


def _are_independent(detectors: list[set[str]]) -> bool:
    """Whether the sensors together have a witness more than any has alone."""
    if (together := set().union(*detectors)) in detectors or not together:
        return False
    return witnesses(together) > max(map(witnesses, detectors))


def _without_call_out(incident: Incident) -> Incident:
    """Drop one sensor's note that it heard no Remote ID."""
    details = {name: one for name, one in incident.details.items() if name not in CALL_OUT_DETAILS}
    summary = re.sub("; no Remote ID on [^;]*", "", incident.summary)
    return replace(incident, summary=summary, details=details)


def _strongest(records: list[Incident]) -> list[Evidence]:
    """One piece for each detector: two sensors that hear the same frames are not two witnesses."""
    strongest: dict[str, Evidence] = {}
    for record in records:
        for piece in record.evidence:
            if piece.belief > strongest.setdefault(piece.detector, piece).belief:
                strongest[piece.detector] = piece
    return list(strongest.values())


def _belief(evidence: list[Evidence], records: list[Incident]) -> tuple[float, float]:
    beliefs = {piece.detector: piece.belief for piece in evidence}
    for record in records:  # a sensor that saw it all knows its own detectors' weights best
        if {piece.detector: piece.belief for piece in record.evidence} == beliefs:
            return record.belief, record.ignorance
    # These load Numba and Polars, which the station starts without.
    from skyshrike.detectors.base import Detector
    from skyshrike.detectors.catalogue import DETECTORS
    from skyshrike.methods.ebrb.reasoning import fuse

    reliabilities = [DETECTORS.get(name, Detector).reliability for name in beliefs]
    belief, ignorance = fuse(list(beliefs.values()), reliabilities)
    return round(belief, 3), round(ignorance, 3)


def _details(records: list[Incident]) -> dict[str, Any]:
    details: dict[str, Any] = {}
    for record in sorted(records, key=lambda one: one.end):  # the latest position stands
        details |= record.details
    for name in sorted({*JOINED_DETAILS, *PARTY_LISTS}):
        values = _joined(records, name)
        if len(values) > 1:
            details[name] = values[:MOST_PARTIES]
    if "track" in details:
        details["track"] = _track(records)
    return details


def _joined(records: list[Incident], name: str) -> list[str]:
    values = []
    for record in records:
        listed, single = record.details.get(name), name.removesuffix("s")
        values += listed if isinstance(listed, list) else []
        values.append(record.target if single == "target" else record.details.get(single))
    return list(dict.fromkeys(one for one in values if isinstance(one, str)))


def _track(records: list[Incident]) -> list[list[Any]]:
    """In time order. Sensors stamp one broadcast a moment apart, so a repeated place goes."""
    fixes = [fix for one in records for fix in one.details.get("track", ())]
    fixes.sort(key=lambda fix: fix[0])
    moved = fixes[:1] + [fix for last, fix in pairwise(fixes) if fix[1:] != last[1:]]
    timed = [(as_ms(datetime.fromisoformat(fix[0])), *fix) for fix in moved]
    return [fix for _, *fix in thinned(timed)]
