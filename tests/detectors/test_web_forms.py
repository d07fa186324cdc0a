"""Guessing in a web form, which answers 200 whether or not the password is right."""

import pytest

from skyshrike.samples import merge
from skyshrike.samples.packets import dial
from skyshrike.samples.tcp import Connection
from tests.traffic import ATTACKER, VICTIM, incidents, parties, seeded

POST = "POST /login HTTP/1.1\r\nHost: base\r\nContent-Length: 40\r\n\r\n"
PAGE = b"HTTP/1.1 200 OK\r\n\r\nTry again"
FORMS = {
    "post": [POST + "username=admin&password={0}&token={1}"],
    "body apart": [POST, "log=admin&pwd={0}&token={1}"],
    "json": [POST + '{{"user": "admin", "Password": "{0}", "token": {1}}}'],
    "query": ["GET /login?user=admin&pass={0}&token={1} HTTP/1.1\r\nHost: base\r\n\r\n"],
}


def submissions(form, passwords, per_connection):
    rng, packets = seeded(), []
    for first in range(0, len(passwords), per_connection):
        connection = Connection(dial(ATTACKER, VICTIM, 80, rng), first / 2, rng)
        for token, password in enumerate(passwords[first : first + per_connection], first):
            for segment in form:
                connection.request(segment.format(password, token).encode())
            connection.reply(PAGE).wait(0.4)
        packets += connection.close()
    return merge(packets)


@pytest.mark.parametrize("per_connection", [1, 100])
@pytest.mark.parametrize("form", FORMS)
def test_changing_passwords_are_guessing_and_one_repeated_is_not(tmp_path, form, per_connection):
    guesses = [f"secret{number}" for number in range(100)]
    (incident,) = incidents(tmp_path, submissions(FORMS[form], guesses, per_connection))
    assert parties([incident]) == [("brute-force", ATTACKER.ip, VICTIM.ip)]
    assert incident.details["attempts"] == 100
    assert "secret" not in str(incident)
    assert incidents(tmp_path, submissions(FORMS[form], ["secret"] * 100, per_connection)) == []


def test_other_fields_that_end_alike_are_no_passwords(tmp_path):
    form = ["GET /state?compass={0}&keyword={0} HTTP/1.1\r\nReferer: /?pwd={0}\r\n\r\n"]
    assert incidents(tmp_path, submissions(form, range(100), 1)) == []
