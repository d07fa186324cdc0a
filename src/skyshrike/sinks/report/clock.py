"""Round times to mark on an axis."""

from datetime import UTC, datetime
from math import ceil, floor

MINUTE, HOUR, DAY = 60, 3600, 86_400
MOST_STEPS = 4  # the labels must fit a phone
STEPS_S = (
    *(1, 2, 5, 10, 15, 20, 30),
    *(count * MINUTE for count in (1, 2, 5, 10, 15, 30)),
    *(count * HOUR for count in (1, 2, 3, 6, 12)),
)
FORMS = (DAY, "%Y-%m-%d"), (6 * HOUR, "%a %H:%M"), (MINUTE, "%H:%M"), (1, "%H:%M:%S")


def ticks(start_s: float, end_s: float) -> dict[int, str]:
    """Seconds since 1970, each with its label.

    >>> ticks(50, 260)
    {60: '00:01', 120: '00:02', 180: '00:03', 240: '00:04'}
    """
    even_s = (end_s - start_s) / MOST_STEPS
    step_s = next((one for one in STEPS_S if one >= even_s), ceil(even_s / DAY) * DAY)
    form = next(form for least_s, form in FORMS if step_s >= least_s)
    times_s = range(ceil(start_s / step_s) * step_s, floor(end_s) + 1, step_s)
    return {time_s: datetime.fromtimestamp(time_s, UTC).strftime(form) for time_s in times_s}
