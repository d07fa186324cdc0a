"""The receivers that speak HTTP: a station, and a webhook."""

import os
import re
import ssl
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from urllib.parse import quote

import httpx
import msgspec

from skyshrike.delivery.address import Address
from skyshrike.delivery.parcel import Parcel, health_body
from skyshrike.delivery.receiver import ANSWER_S, CONNECT_S, Answer, Cause, DeliveryError, Receiver
from skyshrike.errors import InputError
from skyshrike.health import Health

TOKEN = "SKYSHRIKE_TOKEN"
MOST_WAIT_S = 60
MOST_SAID = 300  # bytes of a refusal
CAUSES = {
    **dict.fromkeys((400, 409, 413, 422), Cause.CONTENT),
    **dict.fromkeys((408, 502, 503, 504, 507), Cause.ABSENT),
    429: Cause.BUSY,
}


class _Web(Receiver):
    def __init__(self, url: str) -> None:
        self.address = address = Address(url, {"https": 443, "http": 80})
        try:
            self._client = httpx.Client(
                headers={"Content-Type": "application/json", "User-Agent": "skyshrike"},
                timeout=httpx.Timeout(ANSWER_S, connect=CONNECT_S),
                verify=ssl.create_default_context(),
                trust_env=address.is_secure and not address.is_loopback,  # a proxy reads the rest
                follow_redirects=False,
            )
        except (ImportError, ValueError, httpx.InvalidURL):  # their words may hold a password
            raise InputError(
                "the proxy in ALL_PROXY, HTTPS_PROXY or HTTP_PROXY cannot be used;"
                " name an http:// one, or unset it"
            ) from None

    def close(self) -> None:
        self._client.close()

    @contextmanager
    def _post(self, path: str, body: bytes, **headers: str) -> Iterator[httpx.Response]:
        url = f"{self.address}{path}"
        try:
            with self._client.stream("POST", url, content=body, headers=headers) as response:
                if not response.is_success:
                    raise self._error(response)
                yield response
        except httpx.InvalidURL:
            raise DeliveryError(Cause.SETUP, "the URL cannot be used; check it") from None
        except httpx.RequestError as error:
            cause = re.sub(r"^\[Errno -?\d+\] ", "", str(error)) or "no answer"
            raise DeliveryError(Cause.ABSENT, cause) from error

    @abstractmethod
    def _remedy(self, refusal: httpx.Response) -> str:
        """For a request that was not allowed."""

    def _error(self, response: httpx.Response) -> DeliveryError:
        status = response.status_code
        cause = CAUSES.get(status, Cause.DOUBT if response.is_server_error else Cause.SETUP)
        message = f"it answered {status} {httpx.codes.get_reason_phrase(status)}".strip()
        if status in (401, 403):
            message += f"; {self._remedy(response)}"
        elif status < 400:
            message += ", and redirects are not followed; give the final URL"
        elif cause == Cause.SETUP:
            message += "; check the URL"
        wait = response.headers.get("Retry-After", "")
        return DeliveryError(
            cause, message, min(float(wait), MOST_WAIT_S) if wait.isdecimal() else 0
        )


class _Refusal(msgspec.Struct):
    detail: str


class _Rejection(msgspec.Struct):
    index: int
    reason: str


class _Receipt(msgspec.Struct):
    stored: int
    rejected: list[_Rejection] = []


class Station(_Web):
    kind = "station"
    most_in_batch = 500
    wants_heartbeat = True

    def __init__(self, url: str) -> None:
        super().__init__(url)
        self.token = os.environ.get(TOKEN, "").strip()
        if not re.fullmatch(r"[!-~]+", self.token):
            raise InputError(
                f"{TOKEN} holds no token; set it to the last word that"
                " `skyshrike station token NAME --role sensor` prints"
            )
        if self.address.user or self.address.password or self.address.query:
            raise InputError(f"give the URL with no password or query; {TOKEN} is the credential")
        self.address.guard("token")
        self._client.headers["Authorization"] = f"Bearer {self.token}"
        self._api = f"{self.address.path.rstrip('/')}/api"

    def deliver(self, parcels: Sequence[Parcel]) -> Iterator[Answer]:
        body = b'{"incidents":[%b]}' % b",".join(one.body for one in parcels)
        with self._post(f"{self._api}/incidents", body) as response:
            try:
                receipt = msgspec.json.decode(response.read(), type=_Receipt)
            except msgspec.DecodeError:  # a hotel's portal says 200 to anything
                raise DeliveryError(Cause.SETUP, "it is not a station; check the URL") from None
        reasons = {rejection.index: rejection.reason for rejection in receipt.rejected}
        return ((index, reasons.get(index)) for index in range(len(parcels)))

    def report(self, health: Health) -> None:
        with self._post(f"{self._api}/health", health_body(health)) as response:
            response.read()

    def _remedy(self, refusal: httpx.Response) -> str:
        """The token may be right, and the name in the URL one that the station does not go by."""
        check = f"check that {TOKEN} is a sensor's token, and not revoked"
        try:
            said = msgspec.json.decode(next(refusal.iter_bytes(MOST_SAID), b""), type=_Refusal)
        except msgspec.DecodeError:
            return check
        return f"{said.detail}; or {check}" if refusal.status_code == 403 else check


class Webhook(_Web):
    kind = "webhook"

    def __init__(self, url: str) -> None:
        super().__init__(url)
        address = self.address
        if address.user or address.password:
            address.guard("password")
            self._client.auth = httpx.BasicAuth(address.user, address.password)
        self._target = address.path + (f"?{address.query}" if address.query else "")

    def deliver(self, parcels: Sequence[Parcel]) -> Iterator[Answer]:
        for index, one in enumerate(parcels):
            key = f"{quote(one.sensor, safe='')}/{quote(one.id)}/{one.revision}"
            self._notify("incident", one.body, **{"Idempotency-Key": key})
            yield index, None

    def report(self, health: Health) -> None:
        self._notify("health", health_body(health))

    def _remedy(self, refusal: httpx.Response) -> str:
        return "check the URL and its password"

    def _notify(self, event: str, body: bytes, **headers: str) -> None:
        with self._post(self._target, body, **headers, **{"Skyshrike-Event": event}) as response:
            if "Content-Length" in response.headers:  # reading to the end keeps the connection
                for _ in response.iter_raw():
                    pass
