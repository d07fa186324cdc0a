"""`features --labels` gives each row the label that was meant, and a table that leaks nothing."""

from ipaddress import ip_address, ip_network

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import skyshrike
from skyshrike.samples import host, merge, shift
from skyshrike.samples.attacks.floods import busy_web_server, syn_flood
from skyshrike.samples.attacks.scans import port_scan
from skyshrike.samples.pcap import EPOCH_S
from skyshrike.tables import read_table
from skyshrike.views.addresses import Addresses
from tests.traffic import ATTACKER, VICTIM, capture, seeded

PORTS = range(1, 201)
LABELS = f"""label,start,end,source,target
scan,2026-01-01 12:00:10,2026-01-01 12:00:15,{ATTACKER.ip},192.168.50.0/24
flood,2026-01-01T13:00:20+01:00,{EPOCH_S + 25},,{VICTIM.ip}
"""


def visitors():
    return busy_web_server(VICTIM, seeded(), per_s=5, seconds=18)


def flood():
    return syn_flood(ATTACKER, VICTIM, seeded(), spoofed=True, per_s=100, seconds=3)


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    scan = port_scan(ATTACKER, VICTIM, seeded(), ports=PORTS)
    return capture(
        tmp_path_factory.mktemp("mixed"), merge(visitors(), shift(scan, 11), shift(flood(), 21))
    )


def labelled(tmp_path, path, text, view="flows"):
    (tmp_path / "labels.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return skyshrike.features(path, view, labels=tmp_path / "labels.csv")


def counts(table):
    return dict(table["label"].value_counts().iter_rows())


def test_by_span_and_parties(command, mixed, tmp_path):
    table = labelled(tmp_path, mixed, LABELS)
    assert_frame_equal(table.drop("label"), skyshrike.features(mixed))
    expected = (
        pl.when(pl.col("source") == ATTACKER.ip).then(pl.lit("scan"))
        .when(pl.col("start").dt.second() >= 20).then(pl.lit("flood"))
        .otherwise(pl.lit("normal"))
    )  # fmt: skip
    assert table["label"].equals(table.select(expected).to_series())
    said = command("features", mixed, "--labels", "labels.csv", "--out", "t.parquet").err
    assert_frame_equal(pl.read_parquet(tmp_path / "t.parquet"), table)
    assert "300 flood, 200 scan" in said
    assert "warning" not in said


@pytest.mark.parametrize(
    "text",
    [
        LABELS.replace(",", ";").replace("\n", "\r\n").encode("utf-16"),
        "Our exercise\n\n"
        + LABELS.replace("label,start,end,source,target", "Attack,From,To,Src IP,Victim"),
        LABELS.replace("2026-01-01 12:00:10", "1 Jan 2026 12:00:10 PM").replace(",,", ",*,"),
    ],
    ids=["semicolons in UTF-16", "a title and other names", "other spellings"],
)
@pytest.mark.filterwarnings("ignore:.*above the table")
def test_the_file_as_people_save_it(mixed, tmp_path, text):
    assert_frame_equal(labelled(tmp_path, mixed, text), labelled(tmp_path, mixed, LABELS))


def test_the_strictest_line_wins(mixed, tmp_path):
    text = (
        f"label,source,port,protocol\nssh,{ATTACKER.ip},22,TCP\nscan,{ATTACKER.ip},,\nunlabelled,,,"
    )
    found = counts(labelled(tmp_path, mixed, text))
    assert (found["ssh"], found["scan"], "normal" in found) == (1, len(PORTS) - 1, False)


def test_a_host_fits_in_its_own_role(mixed, tmp_path):
    table = labelled(
        tmp_path, mixed, f"label,source,target\nscan,{ATTACKER.ip},{VICTIM.ip}", "hosts"
    )
    scans = table.filter(label="scan").select("host", "role").unique().rows()
    assert sorted(scans) == [(VICTIM.ip, "target"), (ATTACKER.ip, "source")]


def test_the_incidents_of_a_scan_are_labels(command, mixed, tmp_path):
    command("scan", mixed, "--out", "incidents.csv")
    command("features", mixed, "--labels", "incidents.csv", "--out", "t.csv")
    assert counts(pl.read_csv(tmp_path / "t.csv"))["port-scan"] == len(PORTS)


@pytest.mark.parametrize("view", ["flows", "hosts"])
def test_a_label_for_each_input(command, tmp_path, view):
    """They overlap in time and share a host, and still no row mixes them."""
    (tmp_path / "quiet").mkdir()
    (tmp_path / "quiet/README").write_text("Recorded on Monday, with nobody else on the network.")
    inputs = (
        capture(tmp_path / "quiet", visitors()).parent,
        capture(tmp_path, flood(), "hping.pcap"),
    )
    (tmp_path / "labels.csv").write_text("file,label\nhping.pcap,flood\nquiet/,normal")
    command("features", *inputs, "--view", view, "--labels", "labels.csv", "--out", "file.parquet")
    command(
        "features",
        *inputs,
        "--view",
        view,
        "--label=normal",
        "--label=flood",
        "--out",
        "each.parquet",
    )
    table = pl.read_parquet(tmp_path / "file.parquet")
    assert_frame_equal(pl.read_parquet(tmp_path / "each.parquet"), table)
    for path, label in (inputs[0] / "traffic.pcap", "normal"), (inputs[1], "flood"):
        alone = skyshrike.features(path, view)
        assert_frame_equal(table.filter(label=label).drop("label"), alone, check_row_order=False)


def test_labels_that_fit_nothing_are_reported(mixed, tmp_path):
    with pytest.warns(
        UserWarning, match="line 2: no flow fits the label 'scan' from 2026-01-01T13:00:10"
    ):
        labelled(tmp_path, mixed, LABELS.replace(" 12:", " 13:"))
    with pytest.warns(UserWarning, match="no label was given|not among the inputs") as caught:
        table = skyshrike.features(mixed, labels={"other.pcap": "flood"})
    assert (len(caught), list(counts(table))) == (2, ["normal"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("label,sorce\nscan,10.0.0.1", "did you mean 'source'"),
        ("a.pcap,scan\nb.pcap,normal", "must name the column 'label'"),
        ("label,source\nscan,10.0.0.300", "line 2: '10.0.0.300' is no IP address"),
        ("label,source\n,10.0.0.3", "line 2: it has no label"),
        ("label,start\nscan,yesterday", "line 2: 'yesterday' is no date with a time"),
        ("label,start\nscan,12:00:10", "line 2: '12:00:10' is no date with a time"),
        ("label,start\nscan,01/02/2026 12:00", "day or the month first"),
        ("label,start,end\nscan,200,100", "ends before it starts"),
        ("label,port\nscan,http", "'http' is no port"),
        ("label,source\n" + "scan,10.0.0.1\n" * 10_001, "limit of 10,000"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_file_is_refused_in_one_line(command, mixed, tmp_path, text, cause):
    (tmp_path / "labels.csv").write_text(text)
    said = command("features", mixed, "--labels", "labels.csv", "--out", "t.csv", status=2).err
    assert said.startswith("skyshrike: labels.csv: ")
    assert cause in said
    assert not (tmp_path / "t.csv").exists()


def test_bad_options_are_refused(command, mixed, tmp_path):
    (tmp_path / "labels.csv").write_text(LABELS)
    assert "2 labels" in command("features", mixed, "--label=a", "--label=b", status=2).err
    assert (
        "not both" in command("features", mixed, "--label=a", "--labels=labels.csv", status=2).err
    )
    command("features", mixed, "--labels=labels.csv", "--out=labels.csv", status=2)
    assert (tmp_path / "labels.csv").read_text() == LABELS


def test_no_address_time_or_chance_port_is_a_feature(labelled_view):
    features = read_table(labelled_view).features
    telling = {
        "start",
        "end",
        "time",
        "source",
        "target",
        "host",
        "input",
        "source_port",
        "sequence",
    }
    telling |= {"transmitter", "receiver", "bssid", "ssid", "serial", "latitude", "timestamp_us"}
    telling |= {"source_mac", "target_mac", "session"} | (
        {"target_port"} if labelled_view.stem != "flows" else set()
    )
    assert features.width > 3
    assert telling.isdisjoint(features.columns)


def test_addresses_agree_with_the_standard_library():
    rng = seeded()
    texts = [str(ip_address(0x0A000000 + int(n))) for n in rng.integers(0, 1024, 200)]
    texts += [str(ip_address(0xFE80 << 112 | int(n))) for n in rng.integers(0, 1024, 200)]
    addresses = Addresses(pl.Series([*texts, None, host("10.0.0.1").mac]))
    for text in texts[::10]:
        network = ip_network(text).supernet(int(rng.integers(0, 10)))
        expected = [ip_address(one) in network for one in texts]
        assert addresses.of(network).to_list() == [*expected, False, False]
