"""Each program's log gives the same flows, however it was saved, and says what it skipped."""

import bz2
import gzip
import ipaddress
import json
import lzma
import random
import re
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
import zstandard
from communityid import CommunityID, FlowTuple
from polars.testing import assert_frame_equal
from scapy.all import UDP, Ether, IPv6, wrpcap

import skyshrike
from skyshrike.flowlogs import files
from skyshrike.flowlogs.addresses import NONE, parse_addresses
from skyshrike.pipeline.features import Features
from tests.flowlogs.writers import (
    START,
    VICTIM,
    WRITERS,
    Flow,
    argus,
    cic,
    cic_port,
    datagrams,
    download,
    eve,
    port_scan,
    table,
    zeek,
    zeek_json,
)

FLOWS = [download(0), datagrams(1.5, 3, 2, source="fe80::1", target="ff02::fb"), *port_scan(2, 20)]
COUNTS = "packets_out", "packets_back", "bytes_out", "bytes_back"
ENDS = "source", "source_port", "target", "target_port"


def read(paths):
    parts = Features(paths, "flows")
    return pl.concat(parts).sort("start", "target_port"), parts.summary


@pytest.mark.parametrize("name", WRITERS)
def test_a_log_gives_the_flows_that_it_lists(save, demo_capture, name):
    flows, summary = read(save(WRITERS[name](FLOWS[::-1])))
    starts = [datetime.fromtimestamp(START + flow.at_s, UTC) for flow in FLOWS]
    assert flows.select("start", *ENDS, *COUNTS, "duration_s").rows() == [
        (start, *flow[1:5], *flow.packets, *flow.sizes, flow.duration_s)
        for start, flow in zip(starts, FLOWS, strict=True)
    ]
    assert flows.schema == skyshrike.features(demo_capture).schema
    assert flows["size_std"].is_null().all()
    assert (summary.rows, summary.skipped, summary.problems) == (len(FLOWS), {}, [])


def cells(text):
    return [line.split(",") for line in text.splitlines()]


def spelled(pattern):
    return lambda _: argus(FLOWS, pattern)


SAVINGS = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "no last line end": str.rstrip,
    "byte-order mark": lambda text: "\ufeff" + text,
    "UTF-16": lambda text: text.encode("utf-16"),
    "empty lines": lambda text: text.replace("\n", "\n\n"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "zstd": lambda text: zstandard.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode()),
    "bzip2": lambda text: bz2.compress(text.encode()),
}
TABLE_SAVINGS = {
    "tabs": lambda text: table(cells(text), "\t"),
    "decimal commas": lambda text: re.sub(r";(\d)\.(\d+);", r";\1,\2;", table(cells(text), ";")),
    "quotes": lambda text: table([f'"{cell}"' for cell in row] for row in cells(text)),
    "padding": lambda text: table(cells(text), " , "),
    "columns reversed": lambda text: table(row[::-1] for row in cells(text)),
    "thousands": lambda text: table(cells(text), ";").replace(";13208;", ";13.208;"),
    "upper case": str.upper,
    "title": lambda text: f"Flows of the north gate\n\n{text}",
    "ISO 8601": spelled("%Y-%m-%dT%H:%M:%S.%fZ"),
    "day first": spelled("%d.%m.%Y %H:%M:%S.%f"),
    "month in words": spelled("%d %b %Y %I:%M:%S.%f %p"),
    "zone": lambda _: argus([f._replace(at_s=f.at_s + 7200) for f in FLOWS], "%F %T.%f+02:00"),
}


@pytest.mark.parametrize("name", WRITERS)
def test_line_ends_encodings_and_compression_change_nothing(save, name):
    text = WRITERS[name](FLOWS)
    expected = read(save(text))[0]
    for saving, change in SAVINGS.items():
        flows, summary = read(save(change(text)))
        assert flows.equals(expected), saving
        assert not summary.problems, saving


@pytest.mark.parametrize("saving", TABLE_SAVINGS)
def test_separators_order_and_spellings_change_nothing(save, saving):
    text = argus(FLOWS)
    assert_frame_equal(read(save(TABLE_SAVINGS[saving](text)))[0], read(save(text))[0])


@pytest.mark.parametrize(
    "time", ['"2026-05-05T16:53:20Z"', "1778000000000", '"1778000000"', '"1,778,000,000.0"']
)
def test_zeek_may_write_its_times_in_other_ways(save, time):
    flows, _ = read(save(zeek_json([Flow()]).replace(str(START), time)))
    assert flows["start"].dt.epoch("s").to_list() == [START]


@pytest.mark.parametrize("write", [zeek_json, eve])
def test_json_may_be_one_array_or_indented(save, monkeypatch, write):
    awkward = {"note": 'a "}" and a \\', "list": [{}, "]"]}
    records = [awkward | json.loads(line) for line in write(FLOWS).splitlines()]
    expected = read(save(write(FLOWS)))[0]
    monkeypatch.setattr(files, "BLOCK_BYTES", 2999)
    for text in (
        json.dumps(records),
        json.dumps(records, indent=2).replace("\n", "\r\n").encode("utf-16"),
        "\ufeff" + "".join(json.dumps(record, indent=1) + "\n" for record in records),
    ):
        flows, summary = read(save(text))
        assert_frame_equal(flows, expected)
        assert not summary.skipped


def test_a_long_or_deep_record_does_not_end_the_reading(save):
    long = json.dumps({"event_type": "mqtt", "message": "x" * 9_000_000})
    deep = '{"event_type":' + "[" * 100_000 + "]" * 100_000 + "}"
    flows, summary = read(save(f"{eve(FLOWS[:2])}{long}\n{deep}\n{eve(FLOWS[2:])}"))
    assert (len(flows), summary.skipped) == (len(FLOWS), {"not JSON": 1, "not a flow": 1})


def test_times_may_change_their_zone_and_lose_their_fraction(save):
    times = "17:53:20.250000+0100", "18:53:21.500000+0200", "16:53:22Z", "13:23:23.000001-0330"
    text = "".join(argus([Flow()], f"%FT{time}") for time in times)
    micros = read(save(text))[0]["start"].dt.epoch("us") - START * 10**6
    assert micros.to_list() == [250_000, 1_500_000, 2_000_000, 3_000_001]


def test_zeeks_header_may_name_another_mark_for_what_is_unset(save):
    text = zeek([Flow()]).replace("\t0.25\t", "\tunset\t").replace("\tSr\t", "\tunset\t")
    flows, _ = read(save(f"#unset_field\tunset\n{text}{text}"))
    assert flows.select("duration_s", "closed").rows() == [(0, True)] * 2


def test_a_date_that_reads_both_ways_is_refused_unless_the_format_settles_it(save):
    flows = [Flow(86_400)]
    with pytest.raises(skyshrike.InputError, match=r"06/05/2026 .* the day or the month first"):
        read(save(argus(flows, "%d/%m/%Y %T")))
    assert read(save(cic(flows)))[0]["start"].dt.day().to_list() == [6]
    assert read(save(cic([Flow(9 * 86_400)], "%m/%d/%Y %T")))[0]["start"].dt.day().to_list() == [14]


def test_a_date_is_not_turned_round_to_fit(save):
    flows, summary = read(
        save(
            cic([Flow(9 * 86_400)] * 2)
            + "id"
            + cic([Flow(9 * 86_400)], "%m/%d/%Y %T").partition("\nid")[2]
        )
    )
    assert (len(flows), summary.skipped) == (2, {"bad time": 1})


def test_a_date_with_a_digit_of_another_script_spoils_no_other_row(save):
    text = cic([Flow(9 * 86_400), Flow(10 * 86_400)]).replace("15/05/", "1\u0665/05/")
    assert "\u0665" in text
    assert read(save(text))[0]["start"].dt.day()[0] == 14


def test_twelve_hours_without_am_or_pm_are_warned_of(save):
    day = [download(hour * 3600, hour) for hour in range(16, 25)]  # from 8 in the morning
    for flows in day, day[-3:]:  # or only its afternoon
        assert "no AM or PM" in read(save(cic(flows, "%d/%m/%Y %I:%M")))[1].problems[0]
    for pattern in "%d/%m/%Y %I:%M %p", "%d/%m/%Y %H:%M":
        assert not read(save(cic(day, pattern)))[1].problems


def test_cicflowmeter_and_its_port_are_told_apart_whatever_their_units(save):
    assert_frame_equal(read(save(cic_port(FLOWS, 10**6)))[0], read(save(cic_port(FLOWS)))[0])
    header, _, rows = cic(FLOWS).partition("\n")
    renamed = f"{header.lower().replace(' ', '_')}\n{rows}"
    assert_frame_equal(read(save(renamed))[0], read(save(cic(FLOWS)))[0])


def test_points_between_thousands_are_no_decimals_in_any_block(save, monkeypatch):
    monkeypatch.setattr(files, "BLOCK_BYTES", 400)
    text = cic([download(number, number) for number in range(20)], "%F %T")
    saved = table(cells(text), ";").replace(";500.0;", ";500,0;").replace(";11520.0;", ";11.520;")
    assert_frame_equal(read(save(saved))[0], read(save(text))[0])


def test_a_word_for_a_duration_is_a_bad_time(save):
    text = cic(FLOWS).replace(",250000,", ",about 250000,", 1)
    assert read(save(text))[1].skipped == {"bad time": 1}


def test_argus_has_other_things_than_ports_and_protocols_in_their_columns(save):
    flows, summary = read(
        save(
            "StartTime,Proto,SrcAddr,Sport,Dir,DstAddr,Dport,TotPkts,TotBytes,State\n"
            f"{START},esp,10.0.0.1,,->,{VICTIM},0x20207878,1,64,INT\n"
            f"{START + 1},1,10.0.0.1,0x0303,->,{VICTIM},0x3500,1,70,URP\n"
            f"{START + 2},tcp,10.0.0.1,0x9c40,->,{VICTIM},0x01bd,1,54,REQ\n"
            f"{START + 3},2054,10.0.0.1,,who,{VICTIM},,1,42,INT\n"
            f"{START + 4},35020,02:00:00:00:00:01,,->,01:80:c2:00:00:0e,,1,60,INT\n"
        )
    )
    ports = flows.select("protocol", "source_port", "target_port").rows()
    assert ports == [(50, 0, 0), (1, 3, 3), (6, 40_000, 445)]
    assert (summary.skipped, summary.read) == ({"not IP": 1}, {"Argus flows": 4})


def test_a_row_that_is_given_twice_counts_once_unless_its_time_is_rough(save):
    exact = [flow._replace(at_s=flow.at_s + 1 / 16) for flow in FLOWS]
    for write in zeek, argus:
        flows, summary = read([save(write(exact[:15])), save(write(exact[10:]))])
        assert_frame_equal(flows, read(save(write(exact)))[0])
        assert summary.duplicates == 5
    assert len(read(save(zeek([Flow()] * 3)))[0]) == 3


def test_times_without_dates_go_on_past_midnight_with_a_warning(save):
    flows, summary = read(save(argus([download(hour * 3600, hour) for hour in range(30)], "%T.%f")))
    assert set(flows["start"].diff().drop_nulls()) == {timedelta(hours=1)}
    assert "no date" in summary.problems[0]


def test_volume_comes_from_ip_bytes_not_sequence_numbers(save):
    flow = download(0)._replace(packets=(40, 44), sizes=(2500, 56_983))
    path = save(zeek([flow]).replace(f"\t{flow.payloads[1]}\t", "\t1607364734\t"))
    row = read(path)[0].row(0, named=True)
    assert row["payload_bytes_back"] < row["bytes_back"] == 56_983
    assert skyshrike.features(path, "hosts")["bytes_received"].max() == 56_983
    assert not list(skyshrike.scan(path))


def test_one_flow_has_one_community_id_in_a_capture_and_its_logs(save, tmp_path):
    source, target = "fe80::d2:4591:568e:c3d1", "ff02::fb"
    packet = Ether(src="02:00:00:00:00:01", dst="33:33:00:00:00:fb") / IPv6(src=source, dst=target)
    wrpcap(str(tmp_path / "one.pcap"), packet / UDP(sport=5353, dport=5353))
    flow = datagrams(0, 1, 0)._replace(source_port=5353, target_port=5353)
    short = flow._replace(source=source, target=target)
    full = flow._replace(
        source=ipaddress.ip_address(source).exploded, target=ipaddress.ip_address(target).exploded
    )
    keys = {
        read(path)[0].select("protocol", "source", "target", "source_port", "target_port").row(0)
        for path in (tmp_path / "one.pcap", save(zeek([short])), save(eve([full])))
    }
    assert [CommunityID().calc(FlowTuple(*key)) for key in keys] == [
        CommunityID().calc(FlowTuple.make_udp(target, source, 5353, 5353))
    ]


def test_a_repeated_header_is_counted_and_may_change_the_columns(save):
    wider = table([f"extra {at}", *row] for at, row in enumerate(cells(cic(FLOWS[10:]))))
    flows, summary = read(save(cic(FLOWS[:5]) + cic(FLOWS[5:10]) + wider))
    assert_frame_equal(flows, read(save(cic(FLOWS)))[0])
    assert (summary.skipped, summary.problems) == ({"repeated header": 2}, [])


def test_a_row_is_not_taken_for_a_header_whose_word_it_holds(save):
    cut = zeek(FLOWS).partition("#fields\t")[2].replace("\tC1\t", "\tCtsX\t")  # as by zeek-cut -m
    labelled = cic(FLOWS).replace("\nid,", "\nICMP Timestamp,")
    for text in cut, labelled:
        flows, summary = read(save(text + text.partition("\n")[0]))
        assert (len(flows), summary.skipped) == (len(FLOWS), {"repeated header": 1})


def test_joined_zeek_logs_are_read_by_their_own_headers(save):
    dns = "#fields\tts\tuid\tid.orig_h\tid.resp_h\tquery\n1\tC\t10.0.0.1\t10.0.0.2\ta.example\n"
    later = zeek(FLOWS[9:]).replace("\tuid\t", "\t").replace("\tC1\t", "\t")
    flows, summary = read(save(f"{zeek(FLOWS[:9])}#close\tnow\n{dns}{later}"))
    assert_frame_equal(flows, read(save(zeek(FLOWS)))[0])
    assert summary.skipped == {"not a flow": 1}
    assert len(read(save(dns + later))[0]) == len(FLOWS[9:])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (cic(FLOWS).partition("\n")[2], "not a capture or a flow log; .* with its header"),
        (cic(FLOWS).replace("Src IP", "Who"), "no column 'Source IP'"),
        (zeek(FLOWS).replace("orig_pkts", "other"), "no column 'orig_pkts'"),
        ('{"event_type": "alert"}\n', "add `flow` to the types"),
        ("#fields\tts\tuid\tquery\n1\tC\ta.example\n", "give conn.log"),
        (argus(FLOWS).replace(",", "  "), "ra -n -u -c ,"),
        (argus(FLOWS, "46147.7%M%S"), "a spreadsheet's count of days"),
        (argus(FLOWS, "%H:%M.0"), "bad time"),
        (argus(FLOWS, "%b %d %T"), "bad time"),
        ("\0" * 100, "not a capture; .* or a flow log"),
        (zeek([]) + "x" * 20_000_000, "past the limit"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_an_unusable_log_is_refused_by_name_and_cause(save, text, cause):
    with pytest.raises(skyshrike.InputError, match=f"input-0: .*{cause}"):
        read(save(text))


def test_a_quiet_hour_is_no_error(save):
    flows, summary = read(save(zeek([])))
    assert (len(flows), summary.extent) == (0, "0 rows")


def test_bad_rows_are_skipped_and_counted_by_cause(save):
    rows = cells(argus(FLOWS))
    for row, (column, cell) in enumerate(
        [(0, "noon"), (3, "10.0.0.256"), (4, "70000"), (9, "many"), (2, "tpc"), (6, '"open')], 3
    ):
        rows[row][column] = cell
    status = [rows[1][0], 0, "man", 0, 0, "", 0, 0, "STA", 0, 0, 0, 0]
    flows, summary = read(save(table([*rows, status, rows[1][:7]])))
    assert len(flows) == len(FLOWS) - 6
    assert summary.skipped == {
        "bad time": 1,
        "bad address": 2,
        "bad port or protocol": 2,
        "bad count": 2,
        "not IP": 1,
    }
    assert "skipped 7 of 24 rows" in summary.problems[0]


def test_a_log_that_is_cut_off_gives_what_it_has(save):
    flows, summary = read(save(eve(FLOWS)[:-50]))
    assert (len(flows), summary.skipped) == (len(FLOWS) - 1, {"not JSON": 1})
    many = [download(number, number) for number in range(5000)]
    flows, summary = read(save(gzip.compress(zeek(many).encode())[:-200]))
    assert 4000 < len(flows) < 5000
    assert "cut off" in summary.problems[0]


@pytest.mark.parametrize("name", WRITERS)
def test_random_damage_never_costs_more_than_its_lines(save, monkeypatch, name):
    monkeypatch.setattr(files, "BLOCK_BYTES", 1500)
    rng, content = random.Random(0), WRITERS[name](FLOWS).encode()
    first = content.index(b"\n", 400)
    for _ in range(8):
        damaged = bytearray(content)
        for _ in range(3):
            at = rng.randrange(first + 1, len(content))
            damaged[at : at + 1] = rng.choice([b'"', b"\0", b"\xff", b"9" * 30, b",", b"\t", b"e9"])
        assert len(read(save(damaged))[0]) >= len(FLOWS) - 6


def test_addresses_are_read_as_the_standard_library_reads_them():
    rng, texts = random.Random(0), []
    for _ in range(3000):
        groups = [rng.choice([0, 0, 1, rng.getrandbits(16)]) for _ in range(8)]
        six = ipaddress.IPv6Address(":".join(f"{group:x}" for group in groups))
        four = ipaddress.IPv4Address(rng.getrandbits(32))
        text = rng.choice([str(six), six.exploded.upper(), str(four), f"64:ff9b::{four}"])
        at = rng.randrange(len(text))
        texts += [
            text,
            text[:at] + rng.choice(["", ":", "::", ".", "f", "g", "7"]) + text[at + 1 :],
        ]
    texts = [
        text for text in texts if not re.search(r"\.0\d|(^|:)0\d+\.", text)
    ]  # it refuses these

    def expected(text):
        try:
            address = ipaddress.ip_address(text)
        except ValueError:
            return None
        return int(address) | (0xFFFF << 32 if address.version == 4 else 0)

    words = parse_addresses(pl.Series(texts)).view("u8").tolist()
    found = [None if high == NONE else high << 64 | low for high, low in words]
    assert dict(zip(texts, found, strict=True)) == {text: expected(text) for text in texts}


def test_every_row_of_the_public_logs_is_accounted_for(shared_data):
    index = pl.read_csv(
        shared_data / "captures/SOURCES.tsv", separator="\t", quote_char=None, infer_schema=False
    )
    for name, truth in index.filter(label="log").select("file", "truth").rows():
        flows, summary = read(shared_data / "captures" / name)
        assert summary.rows == int(re.search(r"records=(\d+)", truth)[1]), name
        assert len(flows), name
        assert not summary.problems, name
