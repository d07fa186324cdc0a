"""Each paper's protocol, baselines and ablations. One a file, named after its method."""

from importlib import import_module
from typing import TYPE_CHECKING

from skyshrike.errors import check_known

if TYPE_CHECKING:
    from skyshrike.research.papers.bench import Paper

PAPERS = ("ebrb", "drl-bwo", "mfsosae", "flbs", "dbn-rules")


def paper_of(method: str) -> "Paper":
    check_known("paper", method, PAPERS)
    return import_module(f"{__name__}.{method.replace('-', '_')}").PAPER
