"""Reading the incidents that a scan wrote, and keeping the verdicts on them."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
from filelock import FileLock

from skyshrike.errors import InputError, within
from skyshrike.fusion.feedback import Feedback, Judged
from skyshrike.incident import Incident, in_utc
from skyshrike.methods.model_file import load_model, save_model

MOST_BYTES = 256 << 20
MOST_VERDICTS = 50_000
SHORTEST_ID = 4
REMEDY = "write the incidents with `skyshrike scan --format json`"

_CONTENT = re.compile(r"\S")


def open_verdicts(path: Path) -> dict[str, Judged]:
    """By the incident's id."""
    model = load_model(path)
    with within(path):
        return {incident.id: (incident, verdict) for incident, verdict in Feedback.of(model).judged}


@contextmanager
def changing_verdicts(path: Path) -> Iterator[dict[str, Judged]]:
    """Yield the verdicts, and save them if the block succeeds. Other commands wait their turn."""
    file = path.resolve()
    with FileLock(file.with_name(f".{file.name}.lock"), mode=0o666):  # analysts share it
        judged = open_verdicts(path) if path.exists() and path.stat().st_size else {}
        yield judged
        if len(judged) > MOST_VERDICTS:
            raise InputError(f"{path}: past the limit of {MOST_VERDICTS:,} verdicts; undo old ones")
        save_model(Feedback.learn(list(judged.values())).model, path)


def read_incidents(path: Path, typed_ids: Sequence[str]) -> dict[str, Incident]:
    """The highest revision of each incident whose id starts with one of `typed_ids`."""
    found: dict[str, Incident] = {}
    starts = tuple(typed_ids)
    with within(path):
        for record in _records(_text(path)):
            if record["id"].lower().startswith(starts):
                incident = _incident(record)
                if incident.revision >= found.setdefault(incident.id, incident).revision:
                    found[incident.id] = incident
    return found


def whole_id(typed: str, ids: Collection[str]) -> str | None:
    """The id that `typed` is, or is the start of."""
    if typed in ids:
        return typed
    fitting = [one for one in ids if one.lower().startswith(typed)]
    if len(fitting) > 1 or (fitting and len(typed) < SHORTEST_ID):
        raise InputError(f"{typed!r} is too short to name one incident; give more of its id")
    return next(iter(fitting), None)


def _incident(record: dict[str, Any]) -> Incident:
    try:
        incident = msgspec.convert(record, Incident, strict=False)
        start, end = in_utc(incident.start), in_utc(incident.end)
    except (msgspec.ValidationError, InputError) as error:
        raise InputError(f"incident {record['id']!r}: {error}; {REMEDY}") from error
    return msgspec.structs.replace(incident, start=start, end=end)


def _text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"{error.strerror}; {REMEDY}") from error
    if len(data) > MOST_BYTES:
        raise InputError(f"past the limit of {MOST_BYTES >> 20} MiB; give the lines to be judged")
    return data.decode(json.detect_encoding(data), errors="replace")


def _records(text: str) -> Iterator[dict[str, Any]]:
    """One a line, indented or in a list, and bare or within EVE's alerts."""
    decoder, at = json.JSONDecoder(), 0
    while content := _CONTENT.search(text, at):
        try:
            value, at = decoder.raw_decode(text, content.start())
        except (ValueError, RecursionError) as error:
            if at and text.find("\n", content.start()) < 0:  # a sensor is still writing it
                return
            line = text.count("\n", 0, content.start()) + 1
            raise InputError(f"line {line} is not JSON; {REMEDY}") from error
        for item in value if isinstance(value, list) else [value]:
            record = item.get("skyshrike", item) if isinstance(item, dict) else None
            if isinstance(record, dict) and isinstance(record.get("id"), str):
                yield record
