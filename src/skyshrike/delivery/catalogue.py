"""The options that name a receiver. A new one is a file in this folder, and a line here."""

from typing import NamedTuple


class Option(NamedTuple):
    place: str  # of its `Receiver`, as "module:class", so that only those in use are imported
    help: str


RECEIVERS = {
    "station": Option("web:Station", "Send incidents to a station, with SKYSHRIKE_TOKEN's token."),
    "mqtt": Option("mqtt:Mqtt", "Publish incidents at mqtt[s]://HOST[:PORT][/PREFIX]."),
    "syslog": Option("syslog:Syslog", "Log incidents at udp://, tcp:// or tls://HOST[:PORT]."),
    "webhook": Option("web:Webhook", "POST each incident here, as JSON."),
}
