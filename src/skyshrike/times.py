"""Times as people and other programs get them."""

from datetime import UTC, datetime, timedelta

NS_PER_S = 1_000_000_000
EPOCH = datetime.fromtimestamp(0, UTC)
UNITS = ("days", 86_400), ("h", 3600), ("min", 60)


def from_nanoseconds(since_1970: int) -> datetime:
    return EPOCH + timedelta(microseconds=int(since_1970) // 1000)


def as_text(time: datetime) -> str:
    """
    >>> as_text(from_nanoseconds(1_500_000_000))
    '1970-01-01T00:00:01.500Z'
    """
    return time.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def duration_text(length: timedelta) -> str:
    """
    >>> [duration_text(timedelta(seconds=count)) for count in (0.07, 41.2, 150, 90_000)]
    ['0.07 s', '41 s', '2.5 min', '25 h']
    """
    seconds = length.total_seconds()
    unit, size = next(((unit, size) for unit, size in UNITS if seconds >= 2 * size), ("s", 1))
    amount = seconds / size
    return f"{amount:,.0f} {unit}" if amount >= 10 else f"{round(amount, 3):.2g} {unit}"
