"""Incidents to send, and real or scripted programs on loopback to receive them."""

import json
import shutil
import socket
import subprocess
import threading
import time
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from paho.mqtt.client import CallbackAPIVersion, Client

from skyshrike.health import Health
from skyshrike.incident import Evidence, Incident, Severity
from tests.conftest import missing

NOON = datetime(2026, 1, 1, 12, tzinfo=UTC)


def incident(number, **changes):
    source = f"10.{number >> 16}.{number >> 8 & 255}.{number & 255}"
    fields = {
        "id": f"{number:012x}",
        "sensor": "gate",
        "kind": "port-scan",
        "start": NOON,
        "end": NOON,
        "severity": Severity.MEDIUM,
        "source": source,
        "target": "192.0.2.1",
        "belief": 0.9,
        "ignorance": 0.1,
        "summary": "Port scan: 900 ports",
        "details": {},
        "evidence": [Evidence("port-probes", 0.9, "900 ports", "many ports", {"ports": 900.0})],
        "filter": f"ip.src == {source}",
        "input": "eth0",
    }
    return Incident(**fields | changes)


def health(state="listening", sensor="gate", **changes):
    return Health(sensor=sensor, time=NOON, state=state, **changes)


def ids(numbers):
    return [f"{number:012x}" for number in numbers]


def send_all(delivering, numbers, **receivers):
    with delivering(**receivers) as courier:
        for number in numbers:
            courier.send(incident(number))


def until(condition, patience_s=120):
    deadline = time.monotonic() + patience_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Web(ThreadingHTTPServer):
    """`answer` maps a request's JSON to a status, or to a status, headers and a body."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.answer = lambda _: 200
        self.requests, self.accepted = [], []
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    @property
    def ids(self):
        return [record["id"] for record in self.accepted if "id" in record]

    def handle_error(self, *_):
        """Tests kill clients in mid-request."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_POST(self):
        record = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers))
        answer = self.server.answer(record)
        status, headers, body = (answer, {}, "") if isinstance(answer, int) else answer
        if status == 200:
            self.server.accepted.append(record)
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        """It would mix with the messages under test."""


class Broker:
    """Mosquitto."""

    def __init__(self, folder):
        self.program = shutil.which("mosquitto") or shutil.which("mosquitto", path="/usr/sbin")
        if not self.program:
            missing("mosquitto is not installed")
        self.folder, self.port = folder, free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self.process, self.clients = None, []

    def start(self, *settings):
        # As root it would otherwise become a user that cannot read the test's folder.
        lines = "user root", f"listener {self.port} 127.0.0.1", "allow_anonymous true", *settings
        (self.folder / "mosquitto.conf").write_text("\n".join([*lines, "set_tcp_nodelay true\n"]))
        command = [self.program, "-c", "mosquitto.conf"]
        self.process = subprocess.Popen(command, cwd=self.folder, stderr=subprocess.DEVNULL)
        until(lambda: is_listening(self.port))
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def subscribe(self, port=None):
        """The list, which grows, of topics and records."""
        heard, ready = [], threading.Event()
        client = Client(CallbackAPIVersion.VERSION2)
        client.reconnect_delay_set(0.05, 0.05)
        client.on_connect = lambda *_: client.subscribe("#")
        client.on_subscribe = lambda *_: ready.set()
        client.on_message = lambda _, __, one: heard.append((one.topic, json.loads(one.payload)))
        client.connect("127.0.0.1", port or self.port)
        client.loop_start()
        self.clients.append(client)
        until(ready.is_set)
        return heard

    def close(self):
        for client in self.clients:
            client.disconnect()  # which ends its thread; loop_stop would race with that
        if self.process:
            self.kill()
