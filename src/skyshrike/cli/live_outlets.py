"""Giving out incidents while they happen, with the sensor's health."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING

from skyshrike.cli.ending import Ending
from skyshrike.cli.messages import say
from skyshrike.cli.outlets import Listener, passing
from skyshrike.cli.scan_options import ScanOptions
from skyshrike.delivery.journal import carried_on
from skyshrike.delivery.spool import spool_folder
from skyshrike.files import is_ordinary
from skyshrike.incident import Incident
from skyshrike.pipeline.live_health import Pulse
from skyshrike.pipeline.scan import Scan
from skyshrike.sinks.catalogue import FORMATS, writer
from skyshrike.sinks.geojson import LiveMap

if TYPE_CHECKING:
    from skyshrike.delivery.courier import Courier


def spread_live(
    ending: Ending,
    inputs: list[str],
    running: Scan,
    to: ScanOptions,
    courier: "Courier | None",
    listener: Listener,
    *,
    others: Iterable[Listener] = (),
    deaf_after_s: float = 0,
    get_ready: Callable[[], str] | None = None,
) -> Counter[str]:
    """A restart is known by its `inputs`, as they were typed.

    `get_ready` is called once the outputs are open, and returns what to say when it is done.
    """
    pulse, form = Pulse(running, deaf_after_s), FORMATS[to.format_name]
    out_file = to.out if to.out and is_ordinary(to.out) else None
    positions = LiveMap()
    write: Callable[[Iterable[Incident]], object]
    if to.format_name == "geojson" and out_file:
        running.on_progress.append(ending.writing(out_file)(partial(positions.save, out_file)))
        write, out_file = positions.follow, None  # it starts afresh, so nothing in it stays open
    elif to.format_name == "geojson":
        write = partial(positions.write_last, out=ending.growing(to.out))
    else:
        file = ending.growing(to.out)
        write = partial(writer(form.live or form.write), out=file)
        if form.health:
            pulse.on_change.append(partial(writer(form.health), out=file))
    running.on_progress.append(pulse.beat)

    revisions = passing(running, [listener, *others])
    sensor, folder = (running.site.sensor, inputs), spool_folder(to.spool)
    if courier:
        pulse.on_report.append(courier.report)
        told = [spool.name for spool in courier.spools]  # their names give no password away
        revisions = passing(carried_on(revisions, folder, (sensor, told)), [courier.send])
    elif out_file:
        revisions = carried_on(revisions, folder, (sensor, str(out_file.resolve())), is_kept=False)

    greeting = get_ready() if get_ready else None
    ending.take_signals()
    if greeting:
        say(greeting)
    with pulse:
        write(revisions)
        ending.catch_up()
        if failure := ending.failure:
            pulse.fault = f"{failure.filename}: {failure.strerror}"
    return Counter(map=positions.crowded_out, output=ending.dropped_lines)
