"""skyshrike demo"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from skyshrike.cli.messages import say
from skyshrike.cli.scan import scan
from skyshrike.cli.station import need_station_extra
from skyshrike.files import scratch_folder


def demo(
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="Write the files here.")] = Path(
        "skyshrike-demo"
    ),
    station: Annotated[
        bool, typer.Option("--station", help="Then open a console that holds their incidents.")
    ] = False,
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="The console's; 0 for any.")
    ] = 0,
) -> None:
    """Write sample captures, scan them and write their report."""
    if station:
        need_station_extra()
    from skyshrike.samples.demo import write_demo, write_demo_air

    out.mkdir(parents=True, exist_ok=True)
    network, air, report = out / "demo.pcap", out / "demo-air.pcap", out / "report.html"
    write_demo(network)
    write_demo_air(air)
    say(f"wrote {network} and {air}: a generated minute with a drone and three attacks")
    scan(inputs=[str(network), str(air)], report=report)
    say(f"wrote {report}; open it in a browser")
    if station:
        _serve({"ground-network": network, "radio-mast": air}, port)


def _serve(captures: dict[str, Path], port: int) -> None:
    from skyshrike.console.demo import demo_app
    from skyshrike.station.access import sign_in_link
    from skyshrike.station.serving import listen
    from skyshrike.station.store import Store

    listener = listen(port)
    with listener.socket, scratch_folder() as folder, Store(f"{folder}/demo.db") as store:
        app = demo_app(store, captures)
        say("the demo's station keeps nothing when it ends; Ctrl-C ends it")
        print(f"Sign in, once, at {sign_in_link(store, listener.url())}", flush=True)
        if sys.stdout.isatty():  # with a link of its own, in case it is not the browser wanted
            typer.launch(sign_in_link(store, listener.url()))
        listener.serve(app)
