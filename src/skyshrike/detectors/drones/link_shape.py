"""Drone links by size and timing alone."""

from pathlib import Path

from skyshrike.decode.records import Kind
from skyshrike.detectors.base import Account, Row
from skyshrike.detectors.drones.link import LinkDetector, bit_rate, link_account, link_summary
from skyshrike.errors import InputError
from skyshrike.incident import Severity
from skyshrike.methods.ebrb.predictor import BeliefRules
from skyshrike.methods.ebrb.rule_base import RuleBase
from skyshrike.methods.ebrb.rule_file import format_rules, read_rules
from skyshrike.methods.model_file import load_model
from skyshrike.views.links.columns import VERSION

# In an event, beyond chance; so a short or loose window counts only if it repeats.
ENOUGH_BEATS = 15
CHANCE_ON_BEAT, CHANCE_SPREAD = 0.4, 0.69  # what gaps at random give

_HEADING = """\
# Tuned rules. A group of one feature is an input; its weight is the exponent on its match.
# docs/drones.md explains the measures.
"""


class LinkShape(LinkDetector):
    """Small packets go one way on their own clock, and video comes back.

    Misses a link of which only one direction is heard, or that carries no video. Once frames are
    protected it can take cloud gaming for a drone, as the far end's address is hidden.
    """

    name = "link-shape"
    reliability = 0.75
    needs = (Kind.IP, Kind.PROTECTED)

    @classmethod
    def model_file(cls) -> Path:
        return cls.rule_file().with_suffix(".safetensors")

    @classmethod
    def expert_rules(cls) -> RuleBase:
        """Where tuning starts."""
        return read_rules(cls.rule_file())[cls.name]

    @classmethod
    def bundled_rules(cls) -> RuleBase:
        model = load_model(cls.model_file())
        fits = (model.card.role, model.card.features_version) == (cls.name, VERSION)
        if not (fits and isinstance(model.predictor, BeliefRules)):
            raise InputError(
                f"{cls.model_file()}: not a {cls.name} model for version {VERSION} of the links "
                "view; install skyshrike again, or run `python -m scripts.tune_link_shape`"
            )
        return model.predictor.rule_base

    @classmethod
    def bundled_text(cls) -> str:
        return _HEADING + format_rules({cls.name: cls.bundled_rules()})

    def describe(self, row: Row) -> Account:
        per_s, frames_per_s = row["control_per_s"], row["video_frames_per_s"]
        period = f"every {1000 / per_s:.0f} ms" if per_s else "on no clock"
        frames = f" in {frames_per_s:.0f} frames/s" if frames_per_s else ""
        beats = row["control_beats"] * max(
            (row["control_on_beat"] - CHANCE_ON_BEAT) / (1 - CHANCE_ON_BEAT),
            1 - row["control_spread"] / CHANCE_SPREAD,
            0,
        )
        return link_account(
            row,
            Severity.MEDIUM,
            link_summary(row, control_per_s=per_s),
            f"{row['control_bytes']:.0f}-byte packets {period} with {row['control_jitter']:.0%} "
            f"jitter; video returns at {bit_rate(row['video_kbit_per_s'])}{frames}",
            size=beats,
            support=beats / ENOUGH_BEATS,
        )
