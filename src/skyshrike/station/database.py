"""Transactions on SQLite or PostgreSQL, with the schema brought up to date."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import (
    ARRAY,
    Column,
    ColumnElement,
    Connection,
    Table,
    any_,
    bindparam,
    func,
    literal,
    select,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import DBAPIError, TimeoutError

from skyshrike.errors import InputError
from skyshrike.station.engines import open_engine, place_of, read_url

VERSION_TABLE = "skyshrike_version"
MOST_VALUES = 10_000  # in one IN list; both databases limit a statement's parameters
# Merging reads before it writes, so writers take turns, across processes too.
BEGIN_WRITING = {
    "sqlite": "BEGIN IMMEDIATE",
    # At a stricter level, the snapshot would be from before the wait for the lock.
    "postgresql": "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock(7565177), "
    "set_config('synchronous_commit', 'on', true)",
}
DISK_FULL = "SQLITE_FULL", "53100"

Rows = list[dict[str, Any]]


class UnavailableError(InputError):
    """The database cannot be used now. Nothing of the transaction may be taken as stored."""

    def __init__(self, place: str, error: BaseException) -> None:
        code = getattr(error, "sqlite_errorname", None) or getattr(error, "sqlstate", None)
        cause = str(error).partition("\n")[0]
        self.is_disk_full = code in DISK_FULL
        super().__init__(
            f"{place}: the disk is full; free some space, or lower --keep-days"
            if self.is_disk_full
            else f"{place}: {cause}; check the database and its disk"
        )


class Database:
    def __init__(self, url: str | None = None) -> None:
        address = read_url(url)
        self.place = place_of(address)
        self._engine = open_engine(address)
        self._turn = threading.Lock()
        try:
            self._migrate()
        except InputError:
            self.close()
            raise

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except DBAPIError as error:
            raise UnavailableError(self.place, error.orig or error) from None
        except TimeoutError as error:
            raise UnavailableError(self.place, error) from None

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """What the block wrote is on disk when it ends."""
        with self._turn, self.reading() as connection:
            connection.exec_driver_sql(BEGIN_WRITING[connection.dialect.name])
            yield connection
            connection.commit()

    def close(self) -> None:
        self._engine.dispose()

    def _migrate(self) -> None:
        with self.writing() as connection:
            config = Config(attributes={"connection": connection, "version_table": VERSION_TABLE})
            config.set_main_option("script_location", "skyshrike.station:migrations")
            try:
                command.upgrade(config, "head")
            except CommandError:
                message = f"{self.place}: a newer skyshrike wrote it; upgrade skyshrike"
                raise InputError(message) from None


def insert_all(connection: Connection, table: Table, rows: Rows) -> None:
    if rows:
        connection.execute(*_insertion(connection, table, rows))


def upsert(connection: Connection, table: Table, rows: Rows) -> None:
    """Insert the rows, or set their columns in those that have the same key."""
    if rows:
        insert, values = _insertion(connection, table, rows)
        key = table.primary_key.columns
        changes = {name: insert.excluded[name] for name in rows[0] if name not in key}
        connection.execute(insert.on_conflict_do_update(index_elements=key, set_=changes), values)


def _insertion(
    connection: Connection, table: Table, rows: Rows
) -> tuple[sqlite.Insert | postgresql.Insert, Any]:
    """PostgreSQL gets an array for each column, as it would run a statement for each row."""
    if connection.dialect.name == "sqlite":
        return sqlite.insert(table), rows
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    arrays = (func.unnest(bindparam(name, type_=ARRAY(table.c[name].type))) for name in columns)
    return postgresql.insert(table).from_select(list(columns), select(*arrays)), columns


def among(
    connection: Connection, column: Column[Any], values: Sequence[Any]
) -> ColumnElement[bool]:
    if connection.dialect.name == "sqlite":
        return column.in_(values)
    return column == any_(literal(values, ARRAY(column.type)))


def in_parts(values: Sequence[Any], size: int = MOST_VALUES) -> Iterator[Sequence[Any]]:
    return (values[at : at + size] for at in range(0, len(values), size))
