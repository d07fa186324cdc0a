"""Against Mosquitto."""

import select
import shutil
import socket
import subprocess

import pytest

from skyshrike.errors import InputError
from tests.delivery.receivers import free_port, health, ids, incident, send_all, until

ACCEPTED_WITH_2_IN_FLIGHT, PUBACK = bytes.fromhex("2006 0000 03 210002"), bytes.fromhex("4002")


def packet_body(link):
    _kind, low = link.recv(2, socket.MSG_WAITALL)
    length = low if low < 128 else low - 128 + 128 * link.recv(1)[0]
    return link.recv(length, socket.MSG_WAITALL)


def test_a_sensors_name_stays_one_level_of_the_topic(delivering, broker):
    heard = broker.start().subscribe()
    hostile = incident(1, sensor="a/#+\0$")
    with delivering(mqtt=f"{broker.url}/site/one") as courier:
        courier.send(hostile)
    assert until(lambda: heard) == [("site/one/a%2F%23%2B%00%24/incidents", hostile.to_dict())]


def test_a_late_subscriber_learns_the_last_health(delivering, broker):
    with delivering(mqtt=broker.start().url, is_live=True) as courier:
        early = broker.subscribe()
        courier.report(health())
        courier.report(health("stopped"))
        until(lambda: len(early) == 2)
    late = broker.subscribe()
    [(topic, record)] = until(lambda: late)
    assert (topic, record["state"]) == ("skyshrike/gate/health", "stopped")


def test_what_the_broker_forbids_is_kept(delivering, broker):
    (broker.folder / "acl").write_text("topic read #\n")
    broker.start("acl_file acl")
    with pytest.raises(InputError, match=r"1 not delivered.*Not authorized"):
        send_all(delivering, [1], mqtt=broker.url)


@pytest.mark.parametrize("limit", ["max_packet_size", "message_size_limit"])
def test_a_record_too_large_for_the_broker_blocks_no_other(delivering, impatient, broker, limit):
    heard = broker.start(f"{limit} 5000").subscribe()
    with delivering(mqtt=broker.url, is_live=True) as courier:
        for number in range(30):
            courier.send(incident(number, summary="x" * (9000 if number == 3 else 1)))
        until(lambda: {one["id"] for _, one in heard} == {*ids(range(30))} - {*ids([3])})


def test_tls_and_a_password(delivering, impatient, broker, certificate, monkeypatch):
    users, port = broker.folder / "users", free_port()
    subprocess.run([shutil.which("mosquitto_passwd"), "-c", "-b", users, "ann", "p@ss"], check=True)
    secure = f"listener {port} 127.0.0.1", f"certfile {certificate}", f"keyfile {certificate}"
    heard = broker.start("password_file users", *secure).subscribe()

    def send(password):
        monkeypatch.setenv("SKYSHRIKE_MQTT_PASSWORD", password)
        with delivering(mqtt=f"mqtts://ann@127.0.0.1:{port}") as courier:
            courier.send(incident(1))

    with pytest.raises(InputError, match="certificate verify failed"):
        send("p@ss")
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    with pytest.raises(InputError, match="check the user"):
        send("wrong")
    assert not heard
    send("p@ss")
    assert [one["id"] for _, one in until(lambda: heard)] == ids([1])


def test_no_more_is_in_flight_than_the_broker_allows(delivering):
    """Mosquitto acknowledges too soon to notice, so this broker waits for a pause."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        with delivering(mqtt=f"mqtt://127.0.0.1:{listener.getsockname()[1]}") as courier:
            for number in range(7):
                courier.send(incident(number))
            link, bursts = listener.accept()[0], []
            packet_body(link)
            link.sendall(ACCEPTED_WITH_2_IN_FLIGHT)
            while sum(bursts) < 7:
                burst = [packet_body(link)]
                while select.select([link], [], [], 0.05)[0]:
                    burst.append(packet_body(link))
                bursts.append(len(burst))
                for body in burst:
                    after_topic = body[2 + int.from_bytes(body[:2]) :]
                    link.sendall(PUBACK + after_topic[:2])
        link.close()
    assert max(bursts) <= 2


def test_a_broker_that_retains_nothing_still_gets_everything(delivering, broker):
    heard = broker.start("retain_available false").subscribe()
    with delivering(mqtt=broker.url, is_live=True) as courier:
        courier.report(health())
        until(lambda: heard)
        for number in range(50):
            courier.send(incident(number))
        until(lambda: len(heard) > 50)
    assert [one["id"] for _, one in heard[1:]] == ids(range(50))


def test_a_broker_that_acknowledges_nothing_is_named(delivering, broker):
    with pytest.raises(InputError, match=r"1 not delivered.*allow QoS 1"):
        send_all(delivering, [1], mqtt=broker.start("max_qos 0").url)
