"""Tune the drone-shape model and bundle it: SKYSHRIKE_DATA=... python -m scripts.tune_link_shape"""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from numpy.random import Generator

import skyshrike
from benchmarks.conditions import draw_seconds, impair, write_as_heard
from benchmarks.real_captures import (
    NEUTRAL_CONTROLLER,
    NEUTRAL_DRONE,
    between_neutral_hosts,
    data_folder,
    labelled,
)
from skyshrike.detectors.drones.link_shape import LinkShape
from skyshrike.methods.ebrb.predictor import model_of
from skyshrike.methods.ebrb.rule_base import RuleBase
from skyshrike.methods.ebrb.training import tune
from skyshrike.methods.model import Card
from skyshrike.methods.model_file import save_model
from skyshrike.samples import FAMILIES, LOOKALIKES, ROUTER, drone_link, host, write_monitor_pcap
from skyshrike.samples.drones import UNKNOWN
from skyshrike.samples.monitor import GCMP_MIC_BYTES, MIC_BYTES
from skyshrike.samples.video import Video
from skyshrike.views.links.columns import VERSION

SEED = 0
LINKS_PER_KIND = 24
UNKNOWN_LINKS = 96  # the family whose frame, rate and transport are drawn anew each time
VERSIONS_PER_CAPTURE = 4
GENERATIONS, STEP = 300, 0.15
GENERATED = "generated"
CLIENT = host("192.168.50.20")
# Shares of the loss. Generated lookalikes are chosen to be hard, and are far rarer in life.
SHARES = {(True, True): 0.2, (True, False): 0.4, (False, True): 0.25, (False, False): 0.15}


def training_windows(data: Path, seed: int = SEED) -> pl.DataFrame:
    """Windows of the `links` view, with `is_drone`, `family`, `repository` and `capture`."""
    rng = np.random.default_rng(seed)
    with TemporaryDirectory() as folder:
        path = Path(folder, "link.pcap")
        parts = [*_real(data, path, rng), *_generated(path, rng)]
    return pl.concat(part.with_columns(capture=number) for number, part in enumerate(parts))


def tune_shape(windows: pl.DataFrame) -> RuleBase:
    # Without any video no rule can fire, whatever its weight; a drone's such window is no example.
    windows = windows.filter(pl.col("video_kbit_per_s") > 0, pl.col("control_beats") > 0)
    is_real = (windows["repository"] != GENERATED).to_numpy()
    is_drone = windows["is_drone"].to_numpy()
    weights = windows.select(1 / pl.len().over("capture")).to_series().to_numpy().copy()
    for (drone, real), share in SHARES.items():
        part = (is_drone == drone) & (is_real == real)
        weights[part] *= share / max(weights[part].sum(), 1)
    return tune(
        LinkShape.expert_rules(),
        windows,
        is_drone,
        sample_weight=weights,
        generations=GENERATIONS,
        step=STEP,
        random_state=SEED,
    )


def _windows(path: Path, is_drone: bool, family: str, repository: str = GENERATED) -> pl.DataFrame:
    return skyshrike.features(path, view="links", threads=1).with_columns(
        is_drone=is_drone, family=pl.lit(family), repository=pl.lit(repository)
    )


def _real(data: Path, path: Path, rng: Generator) -> Iterator[pl.DataFrame]:
    for capture in labelled(data, "benign"):
        labels = False, capture.family, capture.repository
        yield _windows(capture.path, *labels)
        # Under the second cipher, acknowledgements are not of the sizes that the view knows.
        for routed, mic_bytes in ((False, MIC_BYTES), (True, GCMP_MIC_BYTES)):
            if packets := between_neutral_hosts(capture, routed):
                write_monitor_pcap(path, packets, None, rng, mic_bytes=mic_bytes)
                yield _windows(path, *labels)
                heard = impair(packets, packets[0].source, draw_seconds(rng)[1], rng)
                write_as_heard(path, heard, None, True, rng)
                yield _windows(path, *labels)

    for capture in labelled(data, "drone"):
        if capture.has_shape:
            labels = True, capture.family, capture.repository
            yield _windows(capture.path, *labels).filter(source=capture.parties[0])
            packets = between_neutral_hosts(capture)
            for _ in range(VERSIONS_PER_CAPTURE):
                heard = impair(packets, NEUTRAL_CONTROLLER, draw_seconds(rng)[1], rng)
                write_as_heard(path, heard, NEUTRAL_DRONE, True, rng)
                yield _windows(path, *labels).filter(source=NEUTRAL_DRONE.mac)


def _generated(path: Path, rng: Generator) -> Iterator[pl.DataFrame]:
    for name, family in FAMILIES.items():
        for number in range(UNKNOWN_LINKS if name == UNKNOWN else LINKS_PER_KIND):
            seconds, hops = draw_seconds(rng)
            packets = drone_link(name, seconds, rng, video=Video.draw(rng, (0.3, 6)))
            heard = impair(packets, family.controller, hops, rng)
            write_as_heard(path, heard, family.drone, number % 4 > 0, rng)
            yield _windows(path, True, name)

    for name, lookalike in LOOKALIKES.items():
        for number in range(LINKS_PER_KIND):
            seconds, hops = draw_seconds(rng)
            heard = impair(lookalike(CLIENT, seconds, rng), CLIENT, hops, rng)
            write_as_heard(path, heard, ROUTER, number % 4 > 0, rng)
            yield _windows(path, False, name)


def main() -> None:
    windows = training_windows(data_folder())
    settings = {"generations": GENERATIONS, "step": STEP, "windows": len(windows)}
    target = LinkShape.model_file()
    card = Card("ebrb", LinkShape.name, features_version=VERSION, settings=settings, seed=SEED)
    save_model(model_of(tune_shape(windows), card), target)
    print(f"tuned on {len(windows):,} windows; wrote {target}")


if __name__ == "__main__":
    main()
