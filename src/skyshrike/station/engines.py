"""From what `--db` says to an engine whose commits are durable."""

import sqlite3
import time
from pathlib import Path

from platformdirs import user_data_path
from sqlalchemy import URL, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from skyshrike.errors import InputError

WAIT_S = 10  # for a connection, or for another process's write
POOL = {
    "pool_size": 24,
    "max_overflow": 0,  # further ones would be opened and closed for each request of a burst
    "pool_use_lifo": True,  # the last used has the warmest cache
    "pool_timeout": WAIT_S,
    "hide_parameters": True,
    "isolation_level": "AUTOCOMMIT",  # a writer begins its own transaction, and a reader needs none
}
SQLITE_SETTINGS = (
    "synchronous = FULL",
    "cache_size = -32000",  # KiB
    "wal_autocheckpoint = 10000",  # pages; a busy page is then copied once for many commits
    "journal_size_limit = 64000000",
)
# The text is not quoted, since it may hold a password.
NO_URL = "--db: name a file, sqlite:///FILE or postgresql://USER@HOST/DATABASE"


def read_url(text: str | None) -> URL:
    """
    >>> str(read_url("postgres://ann:secret@db/site")), str(read_url("site.db"))
    ('postgresql+psycopg://ann:***@db/site', 'sqlite:///site.db')
    """
    if text is None:
        text = str(user_data_path("skyshrike") / "station.db")
    elif "://" not in text and (text.startswith(("sqlite:", "postgres:", "postgresql:"))):
        raise InputError(NO_URL)
    if "://" not in text and "password=" not in text:
        url = URL.create("sqlite", database=text)
    else:
        try:
            url = make_url(text)
        except (ArgumentError, ValueError):
            raise InputError(NO_URL) from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        if "@" in f"{url.host}{url.database}":
            raise InputError("--db: write an @ in the password as %40")
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() != "sqlite" or url.host or url.database in (None, "", ":memory:"):
        raise InputError(NO_URL)
    return URL.create("sqlite", database=str(Path(str(url.database)).expanduser()))


def place_of(url: URL) -> str:
    """Its name in messages, without the password, which may also be among the options."""
    if url.drivername == "sqlite":
        return str(url.database)
    return str(URL.create("postgresql", url.username, None, url.host, url.port, url.database))


def open_engine(url: URL) -> Engine:
    if url.drivername != "sqlite":
        arguments = {
            "client_encoding": "utf8",
            "connect_timeout": WAIT_S,
            "tcp_user_timeout": 30_000,  # ms, so that a server that vanished frees the writer
            "prepare_threshold": None,  # a plan made while a table was small must not be kept
        }
        try:
            return create_engine(url, pool_pre_ping=True, connect_args=arguments, **POOL)
        except ArgumentError:
            raise InputError(NO_URL) from None
    path = Path(str(url.database))
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not path.exists():
        path.touch(mode=0o600)  # SQLite gives its journals the same mode
    engine = create_engine(url, connect_args={"timeout": WAIT_S}, **POOL)
    event.listen(engine, "connect", _prepare_sqlite)
    return engine


def _prepare_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    _start_log(connection)
    for setting in SQLITE_SETTINGS:
        connection.execute(f"PRAGMA {setting}")


def _start_log(connection: sqlite3.Connection) -> None:
    """Here SQLite does not wait for another process, as when two open a new file at once."""
    deadline = time.monotonic() + WAIT_S
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
        time.sleep(0.01)
