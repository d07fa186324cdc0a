"""How training reports its progress, and is asked to stop."""

from dataclasses import dataclass


@dataclass
class Progress:
    """Training writes `stage` and `share`; another thread or a signal handler may read them.

    Once `is_stopping` is set, every stage cuts itself short, and `fit` keeps the best so far.
    """

    stage: str = ""
    share: float = 0.0  # of the stage
    is_stopping: bool = False

    def report(self, stage: str, share: float) -> None:
        self.stage, self.share = stage, share
