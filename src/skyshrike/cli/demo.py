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
    """Write sample captures, scan them and write their report."""
    from skyshrike.samples.demo import write_demo, write_demo_air

    out.mkdir(parents=True, exist_ok=True)
    network, air, report = out / "demo.pcap", out / "demo-air.pcap", out / "report.html"
    write_demo(network)
    write_demo_air(air)
    say(f"wrote {network} and {air}: a generated minute with a drone and three attacks")
    scan([str(network), str(air)], report=report)
    say(f"wrote {report}; open it in a browser")
