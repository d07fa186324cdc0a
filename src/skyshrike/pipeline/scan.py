"""Captures to incidents."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from skyshrike.capture.inputs import PathLike
from skyshrike.decode.records import Kind
from skyshrike.detectors.base import Detector, Finding
from skyshrike.detectors.catalogue import WATCHES, load_detectors
from skyshrike.fusion.events import Events
from skyshrike.fusion.verdict import Judge
from skyshrike.incident import Incident
from skyshrike.pipeline.accounts import HELD, summarise, warn_of_problems
from skyshrike.pipeline.lookout import Lookout
from skyshrike.pipeline.run import Paths, Run
from skyshrike.site import Site
from skyshrike.site.file import read_site
from skyshrike.summary import Summary
from skyshrike.views.shards import Limits
from skyshrike.views.watch import Watch


class Scan:
    """Yields each incident once, when it is over. `summary` is complete after the last."""

    def __init__(
        self,
        paths: Paths,
        site: PathLike | None = None,
        rules: PathLike | None = None,
        threads: int | None = None,
        limits: Limits | None = None,
        warns: bool = False,
        watches: Sequence[Watch] = (),
    ) -> None:
        self._site = Site() if site is None else read_site(Path(site))
        self._detectors = load_detectors(None if rules is None else Path(rules), self._site)
        self.run = Run(paths, threads, limits or Limits())
        watches = [*(watch(self.run.limits, self._site) for watch in WATCHES), *watches]
        self._lookout = Lookout(self.run, [detector.view for detector in self._detectors], watches)
        self._severities: Counter[str] = Counter()
        self._ignored = 0
        self._incidents = self._find(warns)

    def __iter__(self) -> Iterator[Incident]:
        return self

    def __next__(self) -> Incident:
        return next(self._incidents)

    @property
    def summary(self) -> Summary:
        heard = self.run.stream.tally.kinds
        return msgspec.structs.replace(
            summarise(self.run.stream, self._lookout.tables),
            not_run={
                detector.name: _lack(detector, heard[Kind.PROTECTED] > 0)
                for detector in self._detectors
                if not any(heard[kind] for kind in detector.needs)
            },
            incidents=dict(self._severities),
            ignored=self._ignored,
        )

    def _find(self, warns: bool) -> Iterator[Incident]:
        events = Events(self._site)
        judge = Judge(self._site, events.fleet, self.run.input_names, self._lookout.carriers)
        for rows, now, is_last in self._lookout:
            findings: list[Finding] = []
            for detector in self._detectors:
                if detector.view in rows:
                    findings += detector.findings(rows[detector.view])
            for event in events.advance(findings, now, is_last):
                incident = judge.conclude(event)
                if incident and event.is_ignored:
                    self._ignored += 1
                elif incident:
                    self._severities[incident.severity.value] += 1
                    yield incident
        if warns:
            warn_of_problems(self.summary)


def scan(
    paths: Paths,
    *,
    site: PathLike | None = None,
    rules: PathLike | None = None,
    threads: int | None = None,
) -> Scan:
    """The incidents in captures or folders, as `skyshrike scan` finds them.

    Raises InputError for an unusable input, and warns of one that was read only in part.
    """
    return Scan(paths, site, rules, threads, warns=True)


def _lack(detector: Detector, heard_protected: bool) -> str:
    if Kind.STATION in detector.needs or Kind.BLUETOOTH in detector.needs:
        return "no radio frames"
    if Kind.PROTECTED in detector.needs:
        return "no data frames"
    return "frames are protected" if heard_protected else f"no {HELD[detector.needs[0]]} packets"
