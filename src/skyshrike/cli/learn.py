"""skyshrike learn"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from skyshrike.cli.messages import progress, say
from skyshrike.cli.options import Inputs, Scheduler, Threads, limit_threads
from skyshrike.errors import InputError
from skyshrike.files import check_writable, protect
from skyshrike.words import counted


def learn(
    inputs: Inputs,
    out: Annotated[
        Path, typer.Option(metavar="MODEL", help="Write the baseline here, for `scan --model`.")
    ],
    update: Annotated[
        bool, typer.Option("--update", help="Add this traffic to the baseline that is in MODEL.")
    ] = False,
    threads: Threads = None,
    scheduler: Scheduler = None,
) -> None:
    """Learn what is usual at a site from its ordinary traffic, without labels."""
    check_writable(out)
    if update and not out.exists():
        raise InputError(f"{out}: there is no baseline to update; leave out --update to start one")
    limit_threads(threads)
    from skyshrike.detectors.anomaly.windows import baseline_in
    from skyshrike.methods.baseline.history import MOST_HOSTS
    from skyshrike.methods.model_file import save_model
    from skyshrike.pipeline.inputs import open_source
    from skyshrike.pipeline.learn import learn_from, read_baseline
    from skyshrike.sinks.closing import reading_line, warnings
    from skyshrike.views.shards import Limits

    earlier = read_baseline(out) if update else None
    source = open_source(inputs, threads, Limits(), scheduler=scheduler)
    protect(source.input_names, out)
    with progress(source.progress):
        model = learn_from(source, earlier)
    save_model(model, out)

    for warning in warnings(source.summary):
        say(f"warning: {warning}")
    print(reading_line(source.summary), file=sys.stderr)
    baseline = baseline_in(model)
    if earlier and baseline.seconds == earlier.seconds:
        say("this traffic is from a time that the baseline already covers")
    if baseline.missing_s:
        say(f"{out} is {baseline.state}; add that with `skyshrike learn --update`")
        return
    if baseline.is_full:
        say(f"warning: it keeps only the {MOST_HOSTS:,} hosts that it saw most often")
    if left_out := baseline.left_out():
        say(left_out)
    say(f"{out} has {baseline.state}, with ranges for {counted(len(baseline.hosts()), 'host')}")
