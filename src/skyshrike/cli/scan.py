"""skyshrike scan"""

from functools import partial
from typing import Annotated

import typer

from skyshrike.cli.options import Inputs, Scheduler, limit_threads
from skyshrike.cli.scan_options import ScanOptions, taking_scan_options
from skyshrike.files import protect


@taking_scan_options
def scan(
    inputs: Inputs,
    options: ScanOptions,
    follow: Annotated[
        bool, typer.Option("--follow", help="Keep reading a flow log as it grows and rotates.")
    ] = False,
    scheduler: Scheduler = None,
) -> None:
    """Report the drones and attacks in captures, flight logs and flow logs."""
    limit_threads(options.threads)
    from skyshrike.cli.outlets import give_out, spread_finished
    from skyshrike.pipeline.scan import Scan
    from skyshrike.views.traffic import Traffic

    traffic = Traffic() if options.report else None
    running = Scan(
        inputs,
        options.site,
        options.rules,
        options.threads,
        watches=[traffic] if traffic else [],
        models=options.models,
        follow=follow,
        scheduler=scheduler,
    )
    protect([*running.source.input_names, *options.files_read], *options.files_written)
    if running.source.is_live:
        from skyshrike.cli.ending import Ending
        from skyshrike.cli.live_outlets import spread_live

        with Ending(running.source.stop) as ending:
            give_out(running, traffic, options, partial(spread_live, ending, inputs))
    else:
        give_out(running, traffic, options, spread_finished)
