"""skyshrike watch"""

from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from skyshrike.cli.options import file_option, limit_threads
from skyshrike.cli.scan_options import ScanOptions, taking_scan_options
from skyshrike.errors import InputError
from skyshrike.files import STANDARD_OUTPUT, protect

MEGABYTE = 1_000_000
LONGEST_S = 1_000_000


@taking_scan_options
def watch(
    interfaces: Annotated[
        list[str],
        typer.Argument(metavar="INTERFACE", help="Interfaces, or - for a pcap or pcapng stream."),
    ],
    options: ScanOptions,
    filter: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Capture only this, written as for tcpdump.")
    ] = None,
    flows: Annotated[Path | None, file_option("Add each flow to this CSV file as it ends.")] = None,
    idle_timeout: Annotated[
        int, typer.Option(min=1, max=LONGEST_S, metavar="SECONDS", help="Silence that ends a flow.")
    ] = 120,
    deaf_after: Annotated[
        int, typer.Option(min=0, metavar="SECONDS", help="Silence that means deaf; 0 for never.")
    ] = 60,
    keep_packets: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Keep each incident's packets here.")
    ] = None,
    keep_mb: Annotated[
        int, typer.Option(min=1, metavar="N", help="Megabytes of them; the oldest make way.")
    ] = 1000,
) -> None:
    """Report drones and attacks in live traffic, while they happen."""
    limit_threads(options.threads)
    from skyshrike.capture.feeds import open_feeds
    from skyshrike.cli.ending import Ending
    from skyshrike.cli.live_outlets import spread_live
    from skyshrike.cli.outlets import give_out
    from skyshrike.pipeline.live import BATCH_PACKETS, LiveSource, warm_up
    from skyshrike.pipeline.live_keeper import Keeper
    from skyshrike.pipeline.scan import Scan
    from skyshrike.sinks.growing import csv_adder
    from skyshrike.views.shards import Limits
    from skyshrike.views.traffic import Traffic

    protect(options.files_read, *options.files_written, flows)
    if flows == STANDARD_OUTPUT == (options.out or STANDARD_OUTPUT):
        raise InputError("flows and incidents cannot share standard output; add --out FILE")
    feeds = open_feeds(interfaces, filter)
    keeper = Keeper(keep_packets, keep_mb * MEGABYTE) if keep_packets else None
    limits = Limits(idle_s=idle_timeout, batch_packets=BATCH_PACKETS)
    source = LiveSource(feeds, options.threads, limits, keeper.overhear if keeper else None)
    traffic = Traffic() if options.report else None
    watches = [traffic] if traffic else []
    running = Scan(
        source, options.site, options.rules, limits=limits, watches=watches, models=options.models
    )

    def get_ready() -> str:
        warm_up(options.models, [Traffic()] if traffic else [])
        return f"listening on {', '.join(source.input_names)}; stop with Ctrl-C"

    with Ending(source.stop) as ending, ExitStack() as stack:
        if flows:
            source.take_flows = csv_adder(ending.growing(flows))
        others = [stack.enter_context(keeper).note] if keeper else []
        live = partial(spread_live, ending, interfaces)
        spread = partial(live, others=others, deaf_after_s=deaf_after, get_ready=get_ready)
        give_out(running, traffic, options, spread)
