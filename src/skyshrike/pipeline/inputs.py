"""From what the user named to the source that reads it."""

import logging
import os
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pkgutil import resolve_name

from skyshrike.capture.inputs import Input, PathLike, find_inputs
from skyshrike.capture.reader import first_time
from skyshrike.capture.sniffing import holds_text
from skyshrike.errors import InputError
from skyshrike.pipeline.packets import PacketSource
from skyshrike.pipeline.source import Source
from skyshrike.pipeline.threads import Workers, available_cores, read_ahead
from skyshrike.stream.packets import PacketStream
from skyshrike.views.shards import Limits

Paths = PathLike | Iterable[PathLike]

CLUSTER_SOURCE = "skyshrike.cluster.source:ClusterSource"  # by name, as it imports Dask
REQUESTS_AT_ONCE = 16
PARTS_AHEAD = 16  # of a compressed capture


def open_source(
    paths: Paths | Source,
    threads: int | None,
    limits: Limits,
    follow: bool = False,
    scheduler: str | None = None,
) -> Source:
    if isinstance(paths, Source):
        return paths
    if threads is not None and threads < 1:
        raise InputError(f"threads must be 1 or more, not {threads}")

    def packets(captures: list[Input]) -> PacketSource:
        if scheduler is not None:
            return resolve_name(CLUSTER_SOURCE)(captures, threads, limits, scheduler)
        has_spare_core = (threads or available_cores()) > 1
        ahead = partial(read_ahead, depth=PARTS_AHEAD) if has_spare_core else iter
        return PacketSource(PacketStream(captures, limits.batch_packets, ahead), threads, limits)

    given = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    inputs = find_inputs(given)
    is_remote = any(entry.url for entry in inputs)
    if follow and (is_remote or scheduler is not None):
        raise InputError("--follow is for a log on this machine; leave out URLs and --scheduler")
    if scheduler is not None and (pipes := [entry.name for entry in inputs if entry.pipe]):
        raise InputError(f"{pipes[0]}: workers cannot read a pipe; leave out --scheduler")
    with Workers(REQUESTS_AT_ONCE if is_remote else 1) as workers:
        wants_time = len(inputs) > 1 and scheduler is None
        looks = workers.run([partial(_look_at, entry, follow, wants_time) for entry in inputs])
    if scheduler is not None:
        looks = [(_in_archive(entry, is_text), is_text) for entry, is_text in looks]
    inputs = [entry for entry, _ in looks]
    texts = [entry for entry, is_text in looks if is_text]
    captures = [entry for entry, is_text in looks if not is_text]
    if follow and captures:
        raise InputError(
            f"{captures[0].name}: --follow is for flow logs, and this is none; for a capture that"
            " grows, pipe `tail -c +1 -f` of it to `skyshrike watch -`"
        )
    if not texts:
        return packets(inputs)

    from skyshrike.flowlogs.files import is_log

    if captures and not any(entry.named or is_log(entry) for entry in texts):
        return packets(inputs)

    from skyshrike.pipeline.log_chain import Chain
    from skyshrike.pipeline.logs import LogSource

    if scheduler is not None:
        logging.getLogger(__name__).info("flow logs are read on this machine, not on the cluster")
    followed, forgives = given if follow else (), scheduler is not None
    logs = LogSource(texts, len(captures), threads, limits, followed, forgives)
    return Chain(captures, packets(captures), logs) if captures else logs


def _in_archive(entry: Input, is_text: bool) -> Input:
    """One bad file must not end a cluster's run, even if the shell has named it.

    A flow log stays named, as only then are the logs that were joined to it read.
    """
    if entry.named and is_text:
        from skyshrike.flowlogs.files import is_log

        return entry._replace(named=is_log(entry))
    return entry._replace(named=False)


def _look_at(entry: Input, follow: bool, wants_time: bool) -> tuple[Input, bool]:
    """The input, and whether it is text. A capture is known by the look that finds its start."""
    if follow and not entry.size_bytes:  # a pipe, or a log that is still empty
        return entry, True
    if wants_time and not entry.pipe:
        with suppress(InputError):
            return entry._replace(first_time=first_time(entry)), False
    return entry, holds_text(entry)
