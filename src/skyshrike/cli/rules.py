"""skyshrike rules"""

from typing import Annotated

import typer

from skyshrike.cli.options import output
from skyshrike.errors import check_known


def rules(
    detectors: Annotated[
        list[str] | None, typer.Argument(metavar="DETECTOR", help="[default: all]")
    ] = None,
) -> None:
    """Print the bundled rules, to edit and give to `scan --rules`."""
    from skyshrike.detectors.catalogue import DETECTORS

    names = dict.fromkeys(detectors or DETECTORS)
    for name in names:
        check_known("detector", name, DETECTORS)
    with output(None) as file:
        file.write("\n".join(DETECTORS[name].bundled_text() for name in names))
