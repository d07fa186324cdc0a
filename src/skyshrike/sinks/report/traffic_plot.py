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
from skyshrike.times import from_nanoseconds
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


def traffic_plot(incident: Incident, traffic: Traffic, input_number: int) -> TrafficPlot | None:
    only_announcements = incident.kind in IN_ANNOUNCEMENTS
    whole_input = traffic.of_input(input_number, only_announcements)
    parties = [party for party in (incident.source, incident.target) if party]
    if incident.kind.endswith("flood"):  # best seen at its target, since senders are forged
        parties.reverse()
    histories = [(party, traffic.of_address(party, only_announcements)) for party in parties]
    start, end = _window(incident, whole_input)
    for address, history in [*histories, (None, whole_input)]:
        if history and ((drawn := rates(history, start, end)).sent.any() or drawn.received.any()):
            return TrafficPlot(_draw(drawn, incident), address, only_announcements, drawn.step)
    return None


def _window(incident: Incident, whole_input: History | None) -> tuple[datetime, datetime]:
    """The margins stop where the input does: time that was not captured is not silence."""
    margin = max((incident.end - incident.start) / 2, LEAST_MARGIN)
    start, end = incident.start - margin, incident.end + margin
    if whole_input:
        first, last = map(from_nanoseconds, whole_input.starts_ns[[0, -1]])
        start, end = max(start, min(first, incident.start)), min(end, max(last, incident.end))
    return start, end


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
