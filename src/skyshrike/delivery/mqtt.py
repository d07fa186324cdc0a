"""Publishing to an MQTT 5 broker, at least once."""

import os
import ssl
from collections.abc import Iterator, Sequence
from math import inf
from time import monotonic
from typing import Any
from urllib.parse import quote, unquote

from msgspec.structs import replace
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from skyshrike.delivery.address import Address
from skyshrike.delivery.parcel import Parcel, health_body
from skyshrike.delivery.receiver import ANSWER_S, CONNECT_S, Answer, Cause, DeliveryError, Receiver
from skyshrike.errors import InputError
from skyshrike.health import Health

PASSWORD = "SKYSHRIKE_MQTT_PASSWORD"
AT_LEAST_ONCE = 1
KEEP_ALIVE_S = 20
HEADER_BYTES = 10  # of a PUBLISH, at most, besides its topic
CONNECTION = 0  # stands for a message id, which is never 0, in the broker's answer to connecting
SETUP_FAULTS = (
    *("Not authorized", "Bad user name or password", "Banned", "Topic name invalid"),
    *("Unsupported protocol version", "QoS not supported"),
)


class Mqtt(Receiver):
    """Version 5, as under 3.1.1 a broker acknowledges even what it forbids and discards.

    A broker states its limits as it accepts a connection, and paho leaves them to its caller.
    """

    kind = "mqtt"
    most_in_batch = 20  # paho's limit in flight
    wants_heartbeat = True

    def __init__(self, url: str) -> None:
        self.address = Address(url, {"mqtt": 1883, "mqtts": 8883})
        self.token = os.environ.get(PASSWORD, "") if self.address.user else ""
        if self.address.password or self.token:
            self.address.guard("password")
        self._prefix = unquote(self.address.path).strip("/") or "skyshrike"
        if {"+", "#"} & {*self._prefix} or not self._prefix.isprintable():
            raise InputError("a topic cannot hold +, # or a control character; change the prefix")
        self._client: Client | None = None
        self._will: Health | None = None
        self._answers: dict[int, ReasonCode] = {}
        self._limits: Properties | None = None
        self._may_retain = True

    def deliver(self, parcels: Sequence[Parcel]) -> Iterator[Answer]:
        client = self._connected()
        most_bytes = getattr(self._limits, "MaximumPacketSize", inf) - HEADER_BYTES
        in_flight = getattr(self._limits, "ReceiveMaximum", self.most_in_batch)
        messages = [(self._topic(one.sensor, "incidents"), one.body) for one in parcels]
        sizes = [len(topic.encode()) + len(body) for topic, body in messages]
        fitting = [index for index, size in enumerate(sizes) if size <= most_bytes]
        for first in range(0, len(fitting), in_flight):
            turn = fitting[first : first + in_flight]
            sent = {index: client.publish(*messages[index], AT_LEAST_ONCE).mid for index in turn}
            for index, message in sent.items():
                self._await(client, message, Cause.DOUBT)
                yield index, None
        if len(fitting) < len(parcels):
            remedy = f"have the broker take packets of {max(sizes) + HEADER_BYTES:,} bytes"
            raise DeliveryError(Cause.DOUBT, f"a record is too large; {remedy}")

    def report(self, health: Health) -> None:
        if self._will is None:  # a will is made on connecting, and needs the sensor's name
            self.close()
            self._will = replace(health, state="deaf", reason="the broker lost the sensor")
        client, topic = self._connected(), self._topic(health.sensor, "health")
        sent = client.publish(topic, health_body(health), AT_LEAST_ONCE, self._may_retain)
        self._await(client, sent.mid, Cause.ABSENT)

    def idle(self) -> None:
        if self._client and self._client.loop(timeout=0):
            self.close()

    def close(self) -> None:
        if self._client:
            self._client.disconnect()
            self._client = None

    def _topic(self, sensor: str, subject: str) -> str:
        return f"{self._prefix}/{quote(sensor, safe='')}/{subject}"

    def _connected(self) -> Client:
        """A new client each time, as an old one would send again what the spool also holds."""
        self.idle()
        if self._client:
            return self._client
        address, self._answers = self.address, {}
        client = Client(CallbackAPIVersion.VERSION2, protocol=MQTTProtocolVersion.MQTTv5)
        client.connect_timeout = CONNECT_S
        client.on_connect = self._note_connection
        client.on_publish = lambda _c, _u, message, code, _p: self._answers.update({message: code})
        if address.user:
            client.username_pw_set(address.user, address.password or self.token or None)
        if address.is_secure:
            client.tls_set_context(ssl.create_default_context())
        if will := self._will:
            topic = self._topic(will.sensor, "health")
            client.will_set(topic, health_body(will), AT_LEAST_ONCE, self._may_retain)
        client.connect(address.host, address.port, KEEP_ALIVE_S)
        self._client = client
        self._await(client, CONNECTION, Cause.ABSENT)
        if not getattr(self._limits, "MaximumQoS", AT_LEAST_ONCE):
            self.close()
            raise DeliveryError(Cause.SETUP, "the broker acknowledges nothing; allow QoS 1 there")
        return client

    def _note_connection(
        self, _client: Client, _data: Any, _flags: Any, code: ReasonCode, limits: Properties | None
    ) -> None:
        self._answers[CONNECTION], self._limits = code, limits
        if str(code) == "Retain not supported" or not getattr(limits, "RetainAvailable", True):
            self._may_retain = False

    def _await(self, client: Client, message: int, if_dropped: Cause) -> None:
        try:
            deadline = monotonic() + ANSWER_S
            while message not in self._answers:
                if client.loop() and message not in self._answers:
                    raise DeliveryError(if_dropped, "the broker closed the connection")
                if monotonic() > deadline:
                    raise DeliveryError(Cause.ABSENT, "no answer")
            _check(self._answers.pop(message), if_dropped)
        except (KeyError, ValueError) as error:  # paho's, at a code that MQTT does not allow there
            self.close()
            raise DeliveryError(if_dropped, "the broker's answer is not MQTT 5") from error
        except DeliveryError:
            self.close()
            raise


def _check(code: ReasonCode, otherwise: Cause) -> None:
    if str(code) in SETUP_FAULTS:
        remedy = "check the user, its password and its topics, and that the broker speaks MQTT 5"
        raise DeliveryError(Cause.SETUP, f"the broker said {str(code)!r}; {remedy}")
    if code.is_failure:
        raise DeliveryError(otherwise, f"the broker said {str(code)!r}")
