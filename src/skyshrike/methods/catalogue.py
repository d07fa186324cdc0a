"""Every method's two halves, named without importing them. Nothing else lists the methods."""

from pkgutil import resolve_name
from typing import Any, NamedTuple


class Method(NamedTuple):
    """Each half is `module:Class`, under `skyshrike.methods`."""

    predictor: str
    estimator: str

    def predictor_class(self) -> Any:
        return resolve_name(f"skyshrike.methods.{self.predictor}")

    def estimator_class(self) -> Any:
        return resolve_name(f"skyshrike.methods.{self.estimator}")


METHODS = {
    "ebrb": Method("ebrb.predictor:BeliefRules", "ebrb.classifier:EBRBClassifier"),
    "mfsosae": Method("mfsosae.predictor:Autoencoder", "mfsosae.classifier:MFSOSAEClassifier"),
    "drl-bwo": Method("drl_bwo.predictor:ReinforcedNet", "drl_bwo.classifier:DRLBWOClassifier"),
    "flbs": Method("flbs.predictor:LionBayes", "flbs.classifier:FLBSClassifier"),
    "dbn-rules": Method("dbn_rules.predictor:RuleList", "dbn_rules.classifier:DBNRulesClassifier"),
    "boosted": Method("boosted.predictor:BoostedTrees", "boosted.classifier:BoostedClassifier"),
    "fused": Method("fused.predictor:FusedBelief", "fused.classifier:FusedClassifier"),
}
