"""skyshrike station"""

import platform
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skyshrike.cli.help import PlainCommand
from skyshrike.cli.messages import say
from skyshrike.cli.options import output
from skyshrike.errors import InputError, missing_extra
from skyshrike.station.roles import OWNER, Role
from skyshrike.words import counted

if TYPE_CHECKING:
    from skyshrike.station.store import Store

PORT = 8470
LIBRARIES = "alembic", "fastapi", "fastapi_offline", "prometheus_client", "psycopg", "uvicorn"

Db = Annotated[
    str | None,
    typer.Option(
        metavar="URL",
        envvar="SKYSHRIKE_DB",
        help="An SQLite file, or postgresql://USER@HOST/DATABASE.  "
        "[default: station.db in your data folder]",
    ),
]
Name = Annotated[str, typer.Argument(metavar="NAME", help="Of the sensor or the analyst.")]

station = typer.Typer(rich_markup_mode=None, subcommand_metavar="[COMMAND]")


def need_station_extra() -> None:
    if not all(map(find_spec, LIBRARIES)):
        raise missing_extra("the station needs FastAPI and SQLAlchemy", "station")


@station.callback(invoke_without_command=True)
def serve(
    context: typer.Context,
    db: Db = None,
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 for any.")] = PORT,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Where to listen; 0.0.0.0 for everywhere.")
    ] = "127.0.0.1",
    names: Annotated[
        list[str] | None,
        typer.Option("--name", metavar="HOST", help="A DNS name of the station. Repeatable."),
    ] = None,
    certificate: Annotated[
        Path | None, typer.Option(metavar="FILE.pem", help="Serve TLS with this certificate.")
    ] = None,
    key: Annotated[
        Path | None, typer.Option(metavar="FILE.pem", help="Its key, if in another file.")
    ] = None,
    site: Annotated[
        Path | None, typer.Option(metavar="FILE.toml", help="The geofence for the site plan.")
    ] = None,
    keep_days: Annotated[
        int,
        typer.Option(
            min=0, max=36_500, metavar="N", help="Then delete unjudged incidents; 0 for never."
        ),
    ] = 365,
) -> None:
    """Collect the sensors' incidents, and serve the console and API."""
    context.obj = db
    if context.invoked_subcommand:
        return
    need_station_extra()
    from skyshrike.console.pages import router
    from skyshrike.site.file import read_site
    from skyshrike.station.access import SIGN_IN_HINT, sign_in_link
    from skyshrike.station.app import create_app
    from skyshrike.station.serving import listen

    plan = read_site(site) if site else None
    listener = listen(port, host, certificate, key)
    url = listener.url(names[0] if names else None)
    known_as = [host, platform.node(), f"{platform.node()}.local", *(names or ())]
    with listener.socket, _open(context, db) as store:
        app = create_app(store, router, site=plan, names=known_as, keep_days=keep_days)
        say(f"the station is at {url}, with its incidents in {store.database.place}")
        if not (certificate or listener.is_loopback):
            say("without --certificate, tokens and incidents cross the network unencrypted")
        if store.url():
            say(f"to use the console, {SIGN_IN_HINT}")
        else:
            _print_link(sign_in_link(store, url))
        store.note_url(url)
        listener.serve(app)


@station.command(cls=PlainCommand)
def token(
    context: typer.Context,
    name: Name,
    role: Annotated[Role, typer.Option(help="Sensors only write; analysts read and judge.")],
    db: Db = None,
) -> None:
    """Make a bearer token. It is shown only this once."""
    with _open(context, db) as store:
        secret = store.tokens.create(name, role)
    with output(None) as file:
        print(secret, file=file)
    say(f"a token for the {role} {name} in {store.database.place}; keep it, as it is shown once")


@station.command(cls=PlainCommand)
def tokens(context: typer.Context, db: Db = None) -> None:
    """List the tokens."""
    with _open(context, db) as store:
        listed = store.tokens.listed()
    width = max((len(one.name) for one in listed), default=0)
    for one in listed:
        end = f", revoked {one.revoked:%Y-%m-%d %H:%M}" if one.revoked else ""
        print(f"{one.name:{width}}  {one.role:7}  made {one.created:%Y-%m-%d %H:%M}{end} UTC")
    if not listed:
        say(f"{store.database.place} has no tokens; make one with `skyshrike station token`")


@station.command(cls=PlainCommand)
def revoke(context: typer.Context, name: Name, db: Db = None) -> None:
    """End a name's tokens and sessions at once. Its reports and verdicts stay."""
    with _open(context, db) as store:
        say(f"revoked {counted(store.tokens.revoke(name), 'token')} of {name}")


@station.command(cls=PlainCommand)
def link(
    context: typer.Context,
    name: Annotated[
        str, typer.Argument(metavar="NAME", help=f"Of an analyst.  [default: {OWNER}]")
    ] = OWNER,
    url: Annotated[
        str | None,
        typer.Option("--url", metavar="URL", help="The station's address, if behind a proxy."),
    ] = None,
    db: Db = None,
) -> None:
    """Print a new link that signs in to the console."""
    with _open(context, db) as store:
        from skyshrike.station.access import sign_in_link

        if not (url := url or store.url()):
            raise InputError(f"{store.database.place}: no station has run on it; check --db")
        _print_link(sign_in_link(store, url, name))


def _open(context: typer.Context, db: str | None) -> "Store":
    """`--db` may stand before the subcommand or after it."""
    need_station_extra()
    from skyshrike.station.store import Store

    is_typed_here = getattr(context.get_parameter_source("db"), "name", "") == "COMMANDLINE"
    return Store(db if is_typed_here else context.obj)


def _print_link(url: str) -> None:
    from skyshrike.station.tokens import LINK_MINUTES

    print(f"Sign in, once and within {LINK_MINUTES} minutes, at {url}", flush=True)
