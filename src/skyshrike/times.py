"""Times as people and other programs get them."""

from datetime import UTC, datetime, timedelta

EPOCH = datetime.fromtimestamp(0, UTC)


def from_nanoseconds(since_1970: int) -> datetime:
    return EPOCH + timedelta(microseconds=int(since_1970) // 1000)


def as_text(time: datetime) -> str:
    """
    >>> as_text(from_nanoseconds(1_500_000_000))
    '1970-01-01T00:00:01.500Z'
    """
    return time.isoformat(timespec="milliseconds").replace("+00:00", "Z")
