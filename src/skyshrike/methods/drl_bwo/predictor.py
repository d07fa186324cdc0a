"""A deep belief network whose layers pass on a residual signal."""

from dataclasses import dataclass

from skyshrike.methods.nets.layers import Activation, reinforced, sigmoid
from skyshrike.methods.nets.predictor import Net
from skyshrike.methods.schema import Schema


def activation_for(reinforce: bool) -> Activation:
    return reinforced if reinforce else sigmoid


@dataclass(frozen=True)
class ReinforcedNet(Net):
    reinforce: bool

    @property
    def activation(self) -> Activation:
        return activation_for(self.reinforce)

    def describe(self, schema: Schema) -> list[str]:
        kind = "reinforced" if self.reinforce else "plain"
        return [f"A {kind} deep belief network: {self.shape()}."]
