"""Every radio frame and MAVLink message, with `tick` and `input`, for the models of a scan."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from skyshrike.detectors.base import View
from skyshrike.pipeline.gathering import Found
from skyshrike.stream.batches import Batch
from skyshrike.views.learnable import PLACE
from skyshrike.views.mavlink.messages import Messages
from skyshrike.views.mavlink.view import mavlink_frame
from skyshrike.views.radio.frames import radio_frames
from skyshrike.views.radio.view import radio_frame


class WholeViews:
    """Tracks only those that are asked for."""

    def __init__(self, views: Sequence[View]) -> None:
        self._views, self._messages = views, Messages()

    def track(self, batch: Batch) -> Iterator[Found]:
        if "radio" in self._views and len(frames := radio_frames(batch)):
            yield "radio", _placed(radio_frame(frames, batch), frames), pl.concat
        if "mavlink" in self._views and len(records := self._messages.of(batch)):
            yield "mavlink", _placed(mavlink_frame(records), records), pl.concat


def _placed(table: pl.DataFrame, records: np.ndarray) -> pl.DataFrame:
    return table.with_columns(
        pl.Series(column.name, records[column.name].astype(np.int64)) for column in PLACE
    )
