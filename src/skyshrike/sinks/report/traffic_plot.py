"""The traffic behind an incident. Names stay outside the plot, in the page's own text."""

from datetime import datetime, timedelta
from typing import NamedTuple

import matplotlib
from markupsafe import Markup
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from skyshrike.incident import Incident
from skyshrike.sinks.page import COLOURS, FAINT_INK, PLOT_STYLE, inline_svg
from skyshrike.sinks.report.clock import ticks
from skyshrike.sinks.report.rates import Rates, rates
from skyshrike.summary import Summary
from skyshrike.views.traffic import History, Traffic

KEY = {"sent": COLOURS[0], "received": "#8fc4e3", "during": "#fdf0d5"}
LEAST_MARGIN = timedelta(seconds=15)  # of ordinary traffic on either side, to compare with
# A drone's video would bury the few frames that these are made of.
IN_ANNOUNCEMENTS = "deauth-flood", "beacon-flood", "evil-twin", "remote-id-spoof"


class TrafficPlot(NamedTuple):
    svg: Markup
    address: str | None  # None where the incident's whole input is drawn
    only_announcements: bool
    step: timedelta


def traffic_plot(incident: Incident, traffic: Traffic, summary: Summary) -> TrafficPlot | None:
    only_announcements = incident.kind in IN_ANNOUNCEMENTS
    start, end = _window(incident, summary)
    for address, history in _histories(incident, traffic, summary, only_announcements):
        if history and ((drawn := rates(history, start, end)).sent.any() or drawn.received.any()):
            step = timedelta(seconds=drawn.step_s)
            return TrafficPlot(_draw(drawn, incident), address, only_announcements, step)
    return None


def _window(incident: Incident, summary: Summary) -> tuple[datetime, datetime]:
    """Time in which nothing was captured must not look like silence."""
    margin = max((incident.end - incident.start) / 2, LEAST_MARGIN)
    first = min(summary.start or incident.start, incident.start)
    last = max(summary.end or incident.end, incident.end)
    return max(incident.start - margin, first), min(incident.end + margin, last)


def _histories(
    incident: Incident, traffic: Traffic, summary: Summary, only_announcements: bool
) -> list[tuple[str | None, History | None]]:
    """The most telling first. A flood is best seen at its target, since senders are forged."""
    parties = [incident.source, incident.target]
    if incident.kind.endswith("flood"):
        parties.reverse()
    number = [entry.name for entry in summary.inputs].index(incident.input)
    return [
        *((party, traffic.of_address(party, only_announcements)) for party in parties if party),
        (None, traffic.of_input(number, only_announcements)),
    ]


def _draw(drawn: Rates, incident: Incident) -> Markup:
    edges_s = drawn.edges_s
    marks = ticks(edges_s[0], edges_s[-1])
    with matplotlib.rc_context(PLOT_STYLE):
        figure = Figure(figsize=(4.4, 2.1))
        axes = figure.add_axes((0.12, 0.12, 0.81, 0.84), axisbelow=True)
        during = incident.start.timestamp(), incident.end.timestamp()
        axes.axvspan(*during, color=KEY["during"], zorder=0)
        axes.stairs(drawn.sent, edges_s, fill=True, color=KEY["sent"])
        axes.stairs(-drawn.received, edges_s, fill=True, color=KEY["received"])
        axes.axhline(0, color=FAINT_INK, linewidth=0.6)
        axes.set_xlim(edges_s[0], edges_s[-1])
        axes.set_xticks(list(marks), marks.values())
        axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5]))
        axes.yaxis.set_major_formatter(FuncFormatter(_rate_text))
        axes.spines[:].set_visible(False)
        return inline_svg(figure)


def _rate_text(rate: float, _position: int) -> str:
    return f"{abs(rate) / 1000:g}k" if abs(rate) >= 10_000 else f"{abs(rate):,g}"
