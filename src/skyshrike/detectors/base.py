"""What every detector does: judge a view's rows by belief rules, and describe those that pass."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np
import polars as pl

from skyshrike.decode.records import Kind
from skyshrike.incident import Evidence, Severity
from skyshrike.methods.ebrb.rule_base import OTHERWISE, RuleBase
from skyshrike.methods.ebrb.rule_file import read_rules
from skyshrike.site import Site
from skyshrike.views.hosts.scopes import Scope
from skyshrike.views.schema import Column

LEAST_BELIEF = 0.5
SIGNIFICANT_DIGITS = 4

Row = dict[str, Any]
View = Scope | str


class Fix(NamedTuple):
    time_ns: int
    latitude: float
    longitude: float
    altitude_m: float | None


Track = Sequence[Fix] | np.ndarray  # or records of those four, with NaN for no altitude


@dataclass(slots=True, kw_only=True)
class Account:
    """A detector's description of one row that it believes."""

    subject: Hashable  # accounts of one kind and subject, close in time, are one event
    source: str | None
    target: str | None
    severity: Severity
    summary: str
    reason: str
    filter: str
    details: dict[str, Any] = field(default_factory=dict)
    size: float = 0  # of a detector's accounts of one event, the incident keeps the largest
    support: float = 1  # a detector's evidence counts once this adds up to 1 in the event
    is_total: bool = False  # it sums up its event so far, so its target may not stay the event's
    may_be_decoy: bool = False  # sources that do the same to one target at once are one event
    side_effect_of: tuple[str, ...] = ()  # kinds whose event between the parties would explain it
    cause_subject: Hashable = None  # of that event, if it is not (source, target)
    # A drone's further subjects: its MAC addresses and serials. Events that share one are merged.
    aliases: tuple[Hashable, ...] = ()
    track: Track = ()  # joined over the event into `details["track"]`
    # An attack's victims, besides its target. If one is a drone or controller, it is more severe.
    victims: tuple[str, ...] = ()
    needs_drone: bool = False  # it is no attack unless one is
    # The attacked network's name and access point, where known. Others' networks matter less.
    network: tuple[str | None, str | None] | None = None


class Finding(NamedTuple):
    """Ordered by when it became known, so that fusion is the same however the rows came."""

    tick: int
    start_ns: int
    end_ns: int
    kind: str
    input: int
    reliability: float
    evidence: Evidence
    account: Account


class Finder(Protocol):
    """What a scan runs: a `Detector`, or a model that the user trained."""

    @property
    def name(self) -> str: ...

    @property
    def view(self) -> View: ...

    @property
    def needs(self) -> tuple[Kind, ...]: ...

    @property
    def columns(self) -> tuple[str, ...]:
        """Those that it reads of the view "flows", which a flow log supplies only in part."""

    @property
    def lack(self) -> str | None:
        """Why it can find nothing, whatever the input."""

    def findings(self, rows: pl.DataFrame) -> Iterator[Finding]: ...


@dataclass(frozen=True)
class Detector(ABC):
    """Rows have `start`, `end`, `tick` and `input`, the `inputs`, and what `describe` reads."""

    edited_rules: RuleBase | None = None
    site: Site = field(default_factory=Site)

    name: ClassVar[str]  # of its evidence, and of its table in a rule file
    kind: ClassVar[str]  # of its incidents
    view: ClassVar[View]
    inputs: ClassVar[tuple[Column, ...]]  # what its rules may use
    reliability: ClassVar[float] = 0.95  # its weight in fusion
    needs: ClassVar[tuple[Kind, ...]] = (Kind.IP,)  # any one of them
    columns: ClassVar[tuple[str, ...]] = ()
    lack: ClassVar[None] = None

    @cached_property
    def rules(self) -> RuleBase:
        """Read at its first rows, as most inputs give most detectors none."""
        return self.edited_rules or self.bundled_rules()

    @classmethod
    def rule_file(cls) -> Path:
        package, _, module = cls.__module__.rpartition(".")
        return Path(str(files(package) / f"{module}.toml"))

    @classmethod
    def bundled_rules(cls) -> RuleBase:
        return read_rules(cls.rule_file())[cls.name]

    @classmethod
    def bundled_text(cls) -> str:
        """The bundled rules, for a user to edit."""
        return cls.rule_file().read_text(encoding="utf-8")

    @abstractmethod
    def describe(self, row: Row) -> Account: ...

    def findings(self, rows: pl.DataFrame) -> Iterator[Finding]:
        beliefs = self.rules.beliefs(rows)[:, 1]
        is_believed = beliefs >= LEAST_BELIEF
        if not is_believed.any():
            return
        rows = rows.filter(is_believed).with_columns(pl.col("start", "end").dt.epoch("ns"))
        shares, features = self.rules.activations(rows), self.rules.features
        names = np.array([*(rule.name for rule in self.rules.rules), OTHERWISE], object)
        leading = names[np.where(shares.any(axis=1), shares.argmax(axis=1), -1)]
        for row, belief, rule in zip(
            rows.iter_rows(named=True), beliefs[is_believed].tolist(), leading, strict=True
        ):
            account = self.describe(row)
            values = {name: rounded(row[name]) for name in features}
            evidence = Evidence(self.name, round(belief, 3), account.reason, rule, values)
            when = row["tick"], row["start"], row["end"]
            yield Finding(*when, self.kind, row["input"], self.reliability, evidence, account)


def rounded(value: float) -> float:
    return float(f"{value:.{SIGNIFICANT_DIGITS}g}") if isinstance(value, float) else value
