"""Messages are parsed by the grammar of RFC 5424, and framed as in RFC 6587."""

import json
import re
import socket
import ssl

import pytest

from skyshrike.errors import InputError
from skyshrike.incident import Severity
from tests.delivery.receivers import free_port, health, ids, incident, send_all

TIME = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{1,6})?Z"
MESSAGE = rf"<(\d{{1,3}})>1 {TIME} ([!-~]{{1,255}}) skyshrike - ([!-~]{{1,32}}) - ([ -~]*)"


def parsed(message):
    priority, host, subject, text = re.fullmatch(MESSAGE, message.decode("ascii")).groups()
    return int(priority), host, subject, json.loads(text)


def framed(stream):
    length = b"".join(iter(lambda: stream.read(1), b" "))
    return parsed(stream.read(int(length)))


@pytest.fixture
def datagrams():
    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.settimeout(120)
        yield f"127.0.0.1:{listener.getsockname()[1]}", lambda: listener.recv(65_536)


def test_hostile_text_stays_inside_one_message(delivering, datagrams):
    place, receive = datagrams
    text = "é\n<0>1 forged\x1b[2J\x7f\0"
    hostile = incident(1, sensor=text, summary=text, severity=Severity.CRITICAL)
    with delivering(syslog=place, is_live=True) as courier:
        courier.send(hostile)
        assert parsed(receive()) == (130, "__<0>1_forged_[2J__", "incident", hostile.to_dict())
        courier.report(health("deaf"))
        assert parsed(receive())[:3] == (131, "gate", "health")


@pytest.mark.parametrize(
    ("details", "left_out"),
    [({"track": [[0, 52.24, -1.1, 120]] * 1000}, "details.track"), ({"a": "é" * 9000}, "details")],
)
def test_a_long_record_is_shortened_and_stays_json(delivering, datagrams, details, left_out):
    place, receive = datagrams
    with delivering(syslog=f"udp://{place}") as courier:
        courier.send(incident(1, details=details))
    message = receive()
    assert len(message) < 8096
    assert parsed(message)[3]["left_out"] == [left_out]


@pytest.mark.parametrize("scheme", ["udp", "tcp"])
def test_a_closed_port_is_noticed(delivering, impatient, scheme):
    with pytest.raises(InputError, match=r"1 not delivered.*refused"):
        send_all(delivering, [1], syslog=f"{scheme}://127.0.0.1:{free_port()}")


@pytest.mark.parametrize("scheme", ["tcp", "tls"])
def test_a_server_that_hung_up_is_called_again(delivering, certificate, monkeypatch, scheme):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    listener = socket.create_server(("127.0.0.1", 0))
    url = f"{scheme}://127.0.0.1:{listener.getsockname()[1]}"
    if scheme == "tls":
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate)
        listener = context.wrap_socket(listener, server_side=True)
    listener.settimeout(120)
    with listener, delivering(syslog=url) as courier:
        for numbers in (range(30), range(30, 35)):
            for number in numbers:
                courier.send(incident(number))
            with listener.accept()[0] as link, link.makefile("rb") as stream:
                assert [framed(stream)[3]["id"] for _ in numbers] == ids(numbers)


def test_tls_ends_with_a_close_notify(delivering, certificate, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    context.options &= ~ssl.OP_IGNORE_UNEXPECTED_EOF
    with socket.create_server(("127.0.0.1", 0)) as listener:
        with delivering(syslog=f"tls://127.0.0.1:{listener.getsockname()[1]}") as courier:
            courier.send(incident(1))
            plain = listener.accept()[0]
            link = context.wrap_socket(plain, server_side=True, suppress_ragged_eofs=False)
        with link, link.makefile("rb") as stream:
            assert framed(stream)[2] == "incident"
            assert stream.read() == b""
