"""A rule base as a model file holds it: an outline in JSON, and the tuned numbers as tensors."""

from typing import Any

import msgspec
import numpy as np

from skyshrike.methods.ebrb.inference import Parameters
from skyshrike.methods.ebrb.rule_base import RuleBase


def pack(rule_base: RuleBase) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    outline = {
        "groups": [
            {
                "name": group.name,
                "grades": group.grades,
                "features": [
                    {"name": feature.name, "references": feature.references}
                    for feature in group.features
                ],
            }
            for group in rule_base.groups
        ],
        "rules": [{"name": rule.name, "when": rule.when} for rule in rule_base.rules],
        "classes": rule_base.classes,
        "otherwise": rule_base.otherwise,
    }
    return outline, rule_base.parameters()._asdict()


def unpack(
    outline: dict[str, Any], tensors: dict[str, np.ndarray], features: tuple[str, ...]
) -> RuleBase:
    parameters = Parameters(**tensors)
    pairs = zip(outline["rules"], parameters.rule_beliefs.tolist(), strict=True)
    rules = [rule | {"beliefs": beliefs} for rule, beliefs in pairs]
    unweighted = msgspec.convert(outline | {"rules": rules, "features": features}, RuleBase)
    return unweighted.with_parameters(parameters)
