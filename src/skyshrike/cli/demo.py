"""skyshrike demo"""

from pathlib import Path
from typing import Annotated

import typer

from skyshrike.cli.messages import say
from skyshrike.cli.scan import scan


def demo(
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="Write the files here.")] = Path(
        "skyshrike-demo"
    ),
) -> None:
    """Write a sample capture and scan it."""
    from skyshrike.samples import write_demo

    out.mkdir(parents=True, exist_ok=True)
    capture = out / "demo.pcap"
    write_demo(capture)
    say(f"wrote {capture}: a generated minute with a drone, two attacks and ordinary traffic")
    scan([str(capture)])
