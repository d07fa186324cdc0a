"""Tokens, sign-in links and sessions. Only their hashes are stored.

Each is 256 random bits, so a plain hash is enough: there is nothing to guess from.
"""

import hashlib
import re
import secrets
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, delete, insert, select, update

from skyshrike.errors import InputError, check_known
from skyshrike.station.database import Database
from skyshrike.station.roles import OWNER, Role
from skyshrike.station.schema import from_ms, now_ms, passes, tokens

PREFIX = "shrike_"  # lets secret scanners know one, and keeps a dash from coming first
LINK_MINUTES = 15
SESSION_HOURS = 12


class Caller(NamedTuple):
    name: str
    role: Role


class Token(NamedTuple):
    name: str
    role: str
    created: datetime
    revoked: datetime | None


class Tokens:
    def __init__(self, database: Database) -> None:
        self._database = database

    def create(self, name: str, role: Role) -> str:
        """A name may have several. Reports and verdicts belong to the name."""
        _check_name(name)
        secret = PREFIX + secrets.token_urlsafe()
        row = {"digest": _hashed(secret), "name": name, "role": role.value, "created": now_ms()}
        with self._database.writing() as connection:
            connection.execute(insert(tokens), row)
        return secret

    def listed(self) -> list[Token]:
        with self._database.reading() as connection:
            rows = connection.execute(select(tokens).order_by(tokens.c.name, tokens.c.created))
            return [
                Token(
                    one.name, one.role, from_ms(one.created), one.revoked and from_ms(one.revoked)
                )
                for one in rows
            ]

    def revoke(self, name: str) -> int:
        """End every token, link and session of the name at once. Return how many tokens stood."""
        if not (names := {one.name for one in self.listed()}):
            raise InputError(f"{self._database.place}: it has no tokens; check --db")
        check_known("token", name, sorted(names))
        standing = update(tokens).where(tokens.c.name == name, tokens.c.revoked.is_(None))
        with self._database.writing() as connection:
            return connection.execute(standing.values(revoked=now_ms())).rowcount

    def new_link(self, name: str = OWNER) -> str:
        """The code of a sign-in link for an analyst. The owner is made when first needed."""
        _check_name(name)
        if name == OWNER and not any(one[:2] == (OWNER, Role.ANALYST) for one in self.listed()):
            self.create(OWNER, Role.ANALYST)
        query = _standing(tokens.c.digest).where(tokens.c.name == name, tokens.c.role == "analyst")
        with self._database.writing() as connection:
            if not (token := connection.scalars(query).first()):
                remedy = f"make one with `skyshrike station token {name} --role analyst`"
                raise InputError(f"no analyst's token is named {name!r}; {remedy}")
            return _new_pass(connection, token, is_link=True, life_s=LINK_MINUTES * 60)

    def sign_in(self, code: str) -> str | None:
        """Spend a link's code on a session."""
        query = _passing(code, is_link=True).with_only_columns(tokens.c.digest)
        with self._database.reading() as connection:  # a stranger must not hold up the writers
            if not connection.scalar(query):
                return None
        with self._database.writing() as connection:
            if not (token := connection.scalar(query)):
                return None
            connection.execute(delete(passes).where(passes.c.digest == _hashed(code)))
            return _new_pass(connection, token, is_link=False, life_s=SESSION_HOURS * 3600)

    def sign_out(self, session: str) -> None:
        with self._database.writing() as connection:
            connection.execute(delete(passes).where(passes.c.digest == _hashed(session)))

    def bearer_of(self, secret: str) -> Caller | None:
        query = _standing(tokens.c.name, tokens.c.role)
        return self._caller(query.where(tokens.c.digest == _hashed(secret)))

    def holder_of(self, session: str) -> Caller | None:
        return self._caller(_passing(session, is_link=False))

    def _caller(self, query: Select[Any]) -> Caller | None:
        with self._database.reading() as connection:
            row = connection.execute(query).first()
        return Caller(row.name, Role(row.role)) if row else None


def _check_name(name: str) -> None:
    if not re.fullmatch(r"\w[\w.@ -]{0,63}", name) or name != name.strip():
        raise InputError(f"{name!r}: a name has 1 to 64 letters, digits, spaces or any of ._@-")


def _standing(*columns: Any) -> Select[Any]:
    return select(*columns).where(tokens.c.revoked.is_(None))


def _passing(secret: str, is_link: bool) -> Select[Any]:
    return _standing(tokens.c.name, tokens.c.role).where(
        tokens.c.digest == passes.c.token,
        passes.c.digest == _hashed(secret),
        passes.c.is_link == is_link,
        passes.c.expires > now_ms(),
    )


def _new_pass(connection: Connection, token: str, is_link: bool, life_s: int) -> str:
    secret, now = secrets.token_urlsafe(), now_ms()
    connection.execute(delete(passes).where(passes.c.expires <= now))
    row = {"digest": _hashed(secret), "token": token, "is_link": is_link}
    connection.execute(insert(passes), row | {"expires": now + 1000 * life_s})
    return secret


def _hashed(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
