"""What an `intrusion` incident says."""

from collections import Counter
from functools import partial
from typing import Any

from skyshrike.detectors.base import Account, rounded
from skyshrike.detectors.intrusion.bundles import MANY
from skyshrike.detectors.intrusion.episodes import Episode, ends_of
from skyshrike.detectors.wording import flow_details, involving
from skyshrike.incident import Evidence, Severity
from skyshrike.methods.attribution import LEAST_SHARE, Cause
from skyshrike.views.learnable import EVERYONE, Learnable
from skyshrike.words import counted

FEW_ROWS = 3  # any model flags the odd ordinary row
MOST_CAUSES = 4
MOST_CLASSES = 3  # besides the commonest, in a summary
MOST_RULE_LINES = 8
MOST_SOURCES, NAMED_SHARE = 3, 0.1  # besides the leader, in a summary


def describe(episode: Episode, name: str, table: Learnable) -> tuple[Evidence, Account]:
    classes = dict(sorted(episode.classes.items(), key=lambda item: (-item[1], item[0])))
    label, *others = classes
    example = episode.examples[label]
    source, target = example.parties if episode.is_ignored else episode.leaders
    # By these, other models' episodes of the same attack join this one's event.
    shared = [(label, *end) for end in ends_of(source, target)]
    target = None if target == EVERYONE else target

    begin = partial(
        Account,
        subject=episode.names[0],
        aliases=(*episode.names[1:], *shared),
        source=source,
        target=target,
        is_total=True,
        victims=tuple(party for party, _ in episode.targets.most_common(MANY)),
    )
    if episode.proof < 1:  # it may yet grow, so fusion must know when it began
        silent = begin(severity=Severity.INFO, summary="", reason="", filter="", support=0)
        return Evidence(name, 0, "", label, {}), silent

    verdict, rows = example.verdict(), counted(episode.rows, table.noun)
    causes = [cause for cause in verdict.causes if cause.share >= LEAST_SHARE][:MOST_CAUSES]
    grounds = ", ".join(_ground(cause, str(verdict.compared_with)) for cause in causes)
    reason = f"{counted(classes[label], table.noun)} taken for {label}"
    if grounds:
        reason += f"; {'it' if classes[label] == 1 else 'the surest'} has {grounds}"
    values: dict[str, float] = {"rows": episode.rows}
    values |= {
        cause.feature: rounded(float(value))
        for cause in causes
        if isinstance(value := example.row[cause.feature], int | float)
    }
    details: dict[str, Any] = {"class": label, "view": table.name, "rows": episode.rows}
    if others:
        details["classes"] = classes
    if not source and episode.sources:
        details["sources"] = min(len(episode.sources), MANY)
    if verdict.rules:
        details["rules"] = list(verdict.rules[:MOST_RULE_LINES])
    if table.name == "flows":
        details |= flow_details(example.row)
    crowd = _crowd(source, "from", episode.sources, "source") + _crowd(
        target, "to", episode.targets, "host"
    )
    shares = [f"{classes[other]:,} called {other}" for other in others[:MOST_CLASSES]]
    shares += [f"{count:,} from {party}" for party, count in _accomplices(episode, source)]
    account = begin(
        severity=Severity.LOW if episode.rows < FEW_ROWS else Severity.MEDIUM,
        summary=f"Intrusion: {label}, in {rows}{crowd}{_besides(shares)}",
        reason=reason,
        filter=involving(source, target) or involving(*example.parties),
        details=details,
        size=episode.rows,
    )
    return Evidence(name, round(-example.order[0], 3), reason, label, values), account


def _ground(cause: Cause, usual: str) -> str:
    return f"{cause.feature} = {_brief(cause.value)} ({usual}: {_brief(cause.typical)})"


def _brief(value: str) -> str:
    """
    >>> _brief("0.000123456789"), _brief("1234567.8"), _brief("beacon")
    ('0.0001235', '1,234,568', 'beacon')
    """
    try:
        number = float(value)
    except ValueError:
        return value
    return f"{number:,.0f}" if abs(number) >= 10_000 else f"{number:.4g}"


def _accomplices(episode: Episode, leader: str | None) -> list[tuple[str, int]]:
    """The other sources of many rows, which a busier one or a forged crowd would hide."""
    least = max(FEW_ROWS, NAMED_SHARE * episode.rows)
    busy = [one for one in episode.sources.items() if one[1] >= least and one[0] != leader]
    return sorted(busy, key=lambda one: (-one[1], one[0]))[:MOST_SOURCES]


def _besides(shares: list[str]) -> str:
    return f"; of those, {', '.join(shares)}" if shares else ""


def _crowd(leader: str | None, word: str, parties: Counter[str], noun: str) -> str:
    if leader or len(parties) < 2:
        return ""
    return f" {word} {'many' if len(parties) >= MANY else len(parties)} {noun}s"
