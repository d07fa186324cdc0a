"""Gathering the rows that a model flags, so that one attack is one incident.

Rows of one class belong together if they share a source or a target, with no long pause. A model
also misnames some rows of any attack, so one attacker's episodes are joined where they overlap.
Who that attacker is can change as rows come, so they are always taken a tick at a time.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple, Self

from skyshrike.detectors.base import Row
from skyshrike.detectors.intrusion.bundles import MANY, MOST_HUBS, Bundle
from skyshrike.incident import LONGEST_PAUSE_NS
from skyshrike.kernels.bounded import Memory
from skyshrike.methods.attribution import Verdict
from skyshrike.times import NS_PER_S

SLACK_NS = NS_PER_S  # between the rows of an attack and its misnamed ones
MOST_NAMED = 1024
REMEMBERED_PARTIES = 100_000
REMEMBERED_PERIODS = 4096  # of all classes together
LEADING_SHARE = 0.8

End = tuple[str, str | None]  # a party in its role


class Example(NamedTuple):
    order: tuple[float, int, int]  # the least is the surest, and of those the first known
    row: Row
    parties: tuple[str | None, str | None]
    verdict: Callable[[], Verdict]  # worked out once


class Episode:
    def __init__(self, bundle: Bundle, example: Example) -> None:
        label, source, target, rows = bundle.label, bundle.source, bundle.target, bundle.rows
        self.is_ignored, self.start, self.end = bundle.is_ignored, bundle.start, bundle.end
        # Its own name, then those of episodes that it has absorbed since it was last reported.
        self.names: list[Hashable] = [(label, source, target)]
        self.classes = Counter({label: rows})
        self.sources = Counter({source: rows} if source else {})
        self.targets = Counter({target: rows} if target else {})
        self.examples = {label: example}
        self.proof = bundle.proof
        self.is_reported = False
        self._absorbed_by: Episode | None = None

    @property
    def survivor(self) -> "Episode":
        episode = self
        while episode._absorbed_by:
            episode = episode._absorbed_by
        return episode

    @property
    def rows(self) -> int:
        return self.classes.total()

    @property
    def leaders(self) -> tuple[str | None, str | None]:
        """The source and the target of most of its rows."""
        return self._leader(self.sources), self._leader(self.targets)

    def absorb(self, other: Self) -> None:
        self.start, self.end = min(self.start, other.start), max(self.end, other.end)
        self.classes.update(other.classes)
        self.proof += other.proof
        for label, example in other.examples.items():
            if example.order < self.examples.setdefault(label, example).order:
                self.examples[label] = example
        for ours, theirs in (self.sources, other.sources), (self.targets, other.targets):
            ours.update(theirs)
            if len(ours) > MOST_NAMED:
                for party, _ in ours.most_common()[MANY:]:
                    del ours[party]
        other._absorbed_by = self

    def _leader(self, parties: Counter[str]) -> str | None:
        party, rows = max(parties.items(), key=lambda item: item[1], default=(None, 0))
        return party if rows >= LEADING_SHARE * self.rows else None


class Episodes:
    def __init__(self) -> None:
        # For each party in its role, the latest episode of each class.
        self._of: Memory[tuple[bool, End], dict[str, Episode]] = Memory(REMEMBERED_PARTIES)
        self._opened: Memory[Hashable, int] = Memory(REMEMBERED_PERIODS)  # small episodes

    @property
    def evictions(self) -> int:
        return self._of.evictions

    def add(self, period: Iterable[tuple[Bundle, Example]]) -> list[Episode]:
        """Give each bundle's episode, which a later one may absorb."""
        episodes = [self._add(*found) for found in period]
        for episode in dict.fromkeys(one.survivor for one in episodes):
            self._join_misnamed(episode)
        return episodes

    def _add(self, bundle: Bundle, example: Example) -> Episode:
        new = Episode(bundle, example)
        keys = [(bundle.is_ignored, end) for end in ends_of(bundle.source, bundle.target)]
        latest = (self._of.get(key, {}).get(bundle.label) for key in keys)
        known = dict.fromkeys(one.survivor for one in latest if one)
        near = [one for one in known if _pause(one, new) <= LONGEST_PAUSE_NS]
        if not near and self._is_one_too_many(bundle):
            return self._add(bundle._replace(source=None, target=None), example)
        episode = _joined(near) if near else new
        if near:
            episode.absorb(new)
        for key in keys:
            self._of.store(key, self._of.get(key, {}))[bundle.label] = episode
        return episode

    def _is_one_too_many(self, bundle: Bundle) -> bool:
        """Rows between forged pairs would each open an episode. A busy party always may."""
        if bundle.hub_rows >= MANY or not (bundle.source or bundle.target):
            return False
        key = bundle.label, bundle.is_ignored, bundle.period
        return self._opened.store(key, self._opened.get(key, 0) + 1) > MOST_HUBS

    def _join_misnamed(self, episode: Episode) -> None:
        lead = _lead(episode.survivor)
        for other in self._of.get((episode.is_ignored, lead), {}).values():
            ours, theirs = episode.survivor, other.survivor
            if ours is not theirs and _pause(ours, theirs) <= SLACK_NS and _lead(theirs) == lead:
                _joined([ours, theirs])


def ends_of(source: str | None, target: str | None) -> list[End]:
    return [end for end in (("from", source), ("to", target)) if end[1]] or [("among", None)]


def _lead(episode: Episode) -> End:
    """Its attacker or, for a crowd, its victim."""
    return ends_of(*episode.leaders)[0]


def _joined(episodes: list[Episode]) -> Episode:
    largest, *others = sorted(episodes, key=lambda one: -one.rows)
    for other in others:
        largest.absorb(other)
        largest.names += other.names
    return largest


def _pause(one: Episode, other: Episode) -> int:
    return max(one.start - other.end, other.start - one.end)
