"""A model trained on labelled traffic runs in a scan, and one attack is one incident."""

import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import skyshrike
from skyshrike.methods import FLBSClassifier, FusedClassifier
from skyshrike.methods.catalogue import METHODS
from skyshrike.methods.model import Model
from skyshrike.methods.model_file import save_model
from skyshrike.pipeline.scan import Scan
from skyshrike.samples import host, merge, shift
from skyshrike.samples.attacks.floods import busy_web_server, syn_flood
from skyshrike.samples.attacks.guessing import password_guessing
from skyshrike.samples.attacks.scans import host_sweep, port_scan
from skyshrike.samples.packets import neighbours
from skyshrike.tables import read_table
from skyshrike.views.shards import Limits
from tests.methods.tables import quick
from tests.traffic import ATTACKER, VICTIM, capture, seeded

OTHER, SERVER = host("10.1.1.66"), host("10.1.1.10")


def visitors(server, seed, seconds=10):
    return busy_web_server(server, seeded(seed), per_s=20, seconds=seconds)


def flood(victim, seed, per_s=400):
    return syn_flood(ATTACKER, victim, seeded(seed), spoofed=True, per_s=per_s, seconds=1)


def scan(attacker, victim, seed, **options):
    return port_scan(attacker, victim, seeded(seed), ports=range(1, 201), **options)


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    folder = tmp_path_factory.mktemp("training")
    classes = {
        "normal": visitors(VICTIM, 0),
        "scan": scan(ATTACKER, VICTIM, 0),
        "flood": flood(VICTIM, 0),
    }
    labels = {capture(folder, packets, f"{name}.pcap"): name for name, packets in classes.items()}
    skyshrike.features(list(labels), labels=labels).write_parquet(folder / "flows.parquet")
    return folder / "flows.parquet"


def trained(table, path, estimator=None):
    read = read_table(table)
    (estimator or FLBSClassifier(budget=0)).fit(read.features, read.labels.to_list()).save(path)
    return path


@pytest.fixture(scope="module")
def model(table):
    return trained(table, table.with_name("own.model"))


@pytest.fixture(scope="module")
def later(tmp_path_factory):
    """Other addresses, another time and other draws."""
    packets = merge(
        visitors(SERVER, 1), shift(scan(OTHER, SERVER, 1), 2), shift(flood(SERVER, 1, 3000), 5)
    )
    return capture(tmp_path_factory.mktemp("later"), shift(packets, 86_400))


def intrusions(path, *models, **options):
    found = Scan(path, models=models, **options)
    return sorted((one for one in found if one.kind == "intrusion"), key=lambda one: one.start)


def told(found):
    return [(one.details["class"], one.source, one.target) for one in found]


def test_from_labels_to_incidents_at_the_command_line(command, table, later):
    command("train", table, "--out", "own.model", "--method", "boosted")
    assert (
        "Intrusion: flood, in 3,000 flows from many sources"
        in command("scan", later, "--model", "own.model").out
    )
    found = intrusions(later, "own.model")
    assert told(found) == [("scan", OTHER.ip, SERVER.ip), ("flood", None, SERVER.ip)]
    row = skyshrike.features(later).filter(**found[0].details["flow"])
    assert skyshrike.load_model("own.model").card.features_version == 1
    cause = skyshrike.load_model("own.model").explain(row).causes[0]
    assert f"{cause.feature} = {cause.value}" in found[0].evidence[0].reason
    assert [
        one for one in skyshrike.scan(later, models=["own.model"]) if one.kind != "intrusion"
    ] == list(skyshrike.scan(later))


@pytest.mark.parametrize("method", METHODS)
def test_every_method_flags_what_it_predicts(table, later, tmp_path, method):
    path = trained(table, tmp_path / "own.model", quick(method))
    predicted = skyshrike.load_model(path).predict(skyshrike.features(later))
    found = intrusions(later, path)
    assert 0 < len(found) < 6
    assert sum(one.details["rows"] for one in found) == np.sum(predicted != "normal")


def test_a_scan_sees_the_values_that_were_trained_on(
    labelled_view, every_view, tmp_path, monkeypatch
):
    path = trained(labelled_view, tmp_path / "own.model")
    schema, seen, beliefs = skyshrike.load_model(path).schema, [], Model.beliefs
    monkeypatch.setattr(
        Model, "beliefs", lambda self, rows: seen.append(schema.rows(rows)) or beliefs(self, rows)
    )
    found = [intrusions(one, path) for one in every_view]
    tables = np.vstack(seen), schema.rows(read_table(labelled_view).features)
    np.testing.assert_array_equal(*(rows[np.lexsort(rows.T)] for rows in tables))
    assert {one.details["view"] for one in found[1]} == {labelled_view.stem}


def test_a_sweep_is_one_incident_and_two_attackers_are_two(model, tmp_path):
    hosts = neighbours(host("10.2.0.0"), 250)
    sweep = host_sweep(ATTACKER, hosts, seeded(), method="tcp", alive_share=1, per_s=1000)
    found = intrusions(capture(tmp_path, merge(sweep, shift(scan(OTHER, SERVER, 2), 0.1))), model)
    assert [one for one in told(found) if one[0] == "scan"] == [
        ("scan", ATTACKER.ip, None),
        ("scan", OTHER.ip, SERVER.ip),
    ]
    assert len(found) <= 3


def test_a_pause_ends_an_incident(model, tmp_path):
    packets = merge(*(shift(scan(OTHER, SERVER, 2), start_s) for start_s in (0, 100, 1000)))
    found = intrusions(capture(tmp_path, packets), model)
    assert [one.details["rows"] for one in found if one.details["class"] == "scan"] == [400, 200]


def test_flows_that_end_ten_minutes_apart_are_one_incident(command, table, tmp_path):
    """Refused connections end soon, and unanswered ones late."""
    command("train", table, "--out", "own.model", "--method", "boosted", "--task", "binary")
    ordinary = busy_web_server(VICTIM, seeded(), per_s=0.1, seconds=900)
    packets = merge(ordinary, scan(OTHER, SERVER, 2), flood(SERVER, 2))
    assert [one.details["rows"] for one in intrusions(capture(tmp_path, packets), "own.model")] == [
        600
    ]


def test_the_result_does_not_depend_on_batches_or_threads(model, tmp_path, monkeypatch):
    slow = syn_flood(ATTACKER, VICTIM, seeded(), spoofed=True, per_s=1, seconds=900)
    path = capture(tmp_path, merge(slow, scan(OTHER, SERVER, 3, per_s=1), visitors(SERVER, 3)))
    expected = intrusions(path, model, threads=1)
    monkeypatch.setattr("skyshrike.pipeline.gathering.ROWS_TO_JUDGE", 1)
    monkeypatch.setattr("skyshrike.pipeline.gathering.MOST_WAITING_ROWS", 200)
    assert intrusions(path, model, threads=2, limits=Limits(batch_packets=300)) == expected
    assert len(expected) == 2


def test_two_models_are_two_witnesses(command, table, model, later, tmp_path):
    other = trained(table, tmp_path / "own.model", quick("boosted"))
    found = intrusions(later, model, other, model)
    assert [(one.severity, len(one.evidence)) for one in found] == [("high", 2)] * 2
    command("train", table, "--out", "binary.model", "--method", "flbs", "--task", "binary")
    found = intrusions(later, model, "binary.model")
    assert len({one.id for one in found}) == len(found) == 3


def test_an_ignored_party_does_not_hide_another(model, tmp_path):
    (tmp_path / "site.toml").write_text(f'[[ignore]]\nkind = "intrusion"\nsource = "{OTHER.ip}"')
    packets = merge(scan(OTHER, SERVER, 1), scan(ATTACKER, SERVER, 2)[:20])
    running = skyshrike.scan(
        capture(tmp_path, packets), models=[model], site=tmp_path / "site.toml"
    )
    assert told(one for one in running if one.kind == "intrusion") == [
        ("scan", ATTACKER.ip, SERVER.ip)
    ]
    assert running.summary.ignored == 1


def test_a_model_that_a_scan_cannot_run_is_refused(command, model, later, tmp_path):
    sound = skyshrike.load_model(model)
    columns = replace(sound.schema.columns[0], name="num_failed_logins"), *sound.schema.columns[1:]
    for changes, cause in (
        (
            {"schema": replace(sound.schema, columns=columns)},
            "'num_failed_logins', which a capture cannot supply",
        ),
        ({"schema": replace(sound.schema, classes=("a", "b", "c"))}, "is normal"),
        ({"card": replace(sound.card, features_version=99)}, "version 99 of the flows features"),
        ({"card": replace(sound.card, role="link-shape")}, "no job"),
    ):
        save_model(replace(sound, **changes), tmp_path / "odd.model")
        said = command("scan", later, "--model", "odd.model", status=2).err
        assert said.startswith("skyshrike: odd.model: ")
        assert cause in said


def test_a_model_of_nsl_kdd_is_refused(command, shared_data, later, tmp_path):
    read = read_table(shared_data / "tables/nsl-kdd/KDDTest-21.txt.gz", task="binary")
    FLBSClassifier(budget=0).fit(read.features[:200], read.labels[:200].to_list()).save("kdd.model")
    assert "a capture cannot supply" in command("scan", later, "--model", "kdd.model", status=2).err


def test_misnamed_rows_stay_with_their_attack(model, tmp_path):
    """A flood of its own, after the scan, is another incident."""
    strays, burst = (
        syn_flood(OTHER, SERVER, seeded(), per_s=per_s, seconds=0.3) for per_s in (10, 1000)
    )
    probes = scan(OTHER, SERVER, 1, open_ports=())
    (one,) = intrusions(capture(tmp_path, merge(probes, strays)), model)
    assert one.details["classes"] == {"scan": 200, "flood": 3}
    found = intrusions(capture(tmp_path, merge(probes, shift(burst, 5))), model)
    assert [one.details["class"] for one in found] == ["scan", "flood"]


def test_what_the_fused_method_was_never_taught_is_unknown(command, table, tmp_path):
    command("train", table, "--out", "own.model", "--task", "category")
    guessing = password_guessing(OTHER, SERVER, seeded(), service="ftp")
    assert told(intrusions(capture(tmp_path, guessing), "own.model")) == [
        ("unknown", OTHER.ip, SERVER.ip)
    ]


def write_conn_log(flows, path):
    states = pl.when(packets_back=0).then(pl.lit("S0")).when(rst_back=1).then(pl.lit("REJ"))
    names = {"source": "id.orig_h", "source_port": "id.orig_p", "duration_s": "duration"}
    names |= {"target": "id.resp_h", "target_port": "id.resp_p"}
    for ours, theirs in ("out", "orig"), ("back", "resp"):
        names |= {f"packets_{ours}": f"{theirs}_pkts", f"bytes_{ours}": f"{theirs}_ip_bytes"}
        names |= {f"payload_bytes_{ours}": f"{theirs}_bytes"}
    flows.select(
        *(pl.col(ours).alias(theirs) for ours, theirs in names.items()),
        ts=pl.col("start").dt.epoch("us") / 1e6,
        proto=pl.lit("tcp"),
        conn_state=states.otherwise(pl.lit("SF")),
    ).write_ndjson(path)


def test_flow_logs_are_labelled_and_scanned(command, model, later, tmp_path):
    """A model of a log runs on logs and packets; one of packets says what a log lacks."""
    flows = skyshrike.features(later)
    write_conn_log(flows, tmp_path / "conn.log")
    (tmp_path / "labels.csv").write_text(f"label,source\nscan,{OTHER.ip}")
    command("features", "conn.log", "--labels", "labels.csv", "--out", "log.csv")
    command("train", "log.csv", "--out", "log.model", "--method", "boosted")
    for path in later, "conn.log":
        (found,) = intrusions(path, "log.model")
        predicted = skyshrike.load_model("log.model").predict(skyshrike.features(path))
        assert (found.source, found.details["rows"]) == (OTHER.ip, np.sum(predicted == "scan"))
    done = command("scan", "conn.log", "--model", model)
    assert "intrusion" not in done.out
    assert re.search(r"Could not run \(flow logs have no .*\): own", done.err)


def test_overlapping_attacks_are_joined_however_their_rows_come(model, tmp_path, monkeypatch):
    """The flood begins within the scan, and outlasts it."""
    probes = scan(OTHER, SERVER, 1, open_ports=(), per_s=10)
    tries = syn_flood(OTHER, SERVER, seeded(), per_s=2, seconds=45)
    ordinary = busy_web_server(VICTIM, seeded(), per_s=0.5, seconds=700)
    path = capture(tmp_path, merge(ordinary, probes, shift(tries, 5)))
    expected = [one for one in intrusions(path, model) if one.source == OTHER.ip]
    monkeypatch.setattr("skyshrike.pipeline.gathering.ROWS_TO_JUDGE", 1)
    found = intrusions(path, model, limits=Limits(batch_packets=100))
    assert [one for one in found if one.source == OTHER.ip] == expected
    assert [set(one.details["classes"]) for one in expected] == [{"scan", "flood"}]


@pytest.mark.parametrize("task", ["binary", "category"])
def test_a_budget_of_false_alarms_gives_no_incidents(command, table, later, tmp_path, task):
    command("train", table, "--out", "own.model", "--task", task, "--false-alarm-rate", "5%")
    path = capture(tmp_path, visitors(VICTIM, 4, seconds=20))
    predicted = skyshrike.load_model("own.model").predict(skyshrike.features(path))
    assert np.sum(predicted != "normal") > 3
    assert not intrusions(path, "own.model")
    assert sum(one.details["rows"] for one in intrusions(later, "own.model")) >= 3200


def test_a_model_may_name_its_own_normal_class(table, later, tmp_path):
    read = read_table(table)
    labels = read.labels.replace("normal", "visitor").to_list()
    FusedClassifier(normal=["visitor"]).fit(read.features, labels).save(tmp_path / "own.model")
    assert {one[0] for one in told(intrusions(later, tmp_path / "own.model"))} == {"scan", "flood"}


def test_a_second_attacker_of_one_victim_is_named(model, tmp_path):
    first, second = (scan(one, SERVER, 1, open_ports=()) for one in (OTHER, ATTACKER))
    packets = merge(first, shift(second[:60], 100))
    found = intrusions(capture(tmp_path, packets), model)[0]
    assert found.source == OTHER.ip
    assert found.summary.endswith(f" from {ATTACKER.ip}")


def test_a_lead_that_changes_midway_is_judged_alike_in_any_batches(model, tmp_path, monkeypatch):
    """One host scans and floods at once; then a larger scan of the victim takes the lead."""
    probes = scan(OTHER, SERVER, 1, open_ports=(), per_s=50)
    tries = syn_flood(OTHER, SERVER, seeded(), per_s=5, seconds=4)
    rival = port_scan(ATTACKER, SERVER, seeded(), ports=range(1, 1001), open_ports=(), per_s=200)
    ordinary = busy_web_server(VICTIM, seeded(), per_s=0.5, seconds=800)
    path = capture(tmp_path, merge(ordinary, probes, tries, shift(rival, 100)))
    expected = intrusions(path, model)
    monkeypatch.setattr("skyshrike.pipeline.gathering.ROWS_TO_JUDGE", 1)
    assert intrusions(path, model, limits=Limits(batch_packets=100)) == expected
    assert expected


def test_a_slow_sweep_is_not_aimed_at_its_first_host(model, tmp_path, monkeypatch):
    hosts = neighbours(host("10.2.0.0"), 60)
    sweep = host_sweep(ATTACKER, hosts, seeded(), method="tcp", alive_share=1, per_s=0.5)
    monkeypatch.setattr("skyshrike.pipeline.gathering.ROWS_TO_JUDGE", 1)
    found = intrusions(capture(tmp_path, sweep), model, limits=Limits(batch_packets=10))
    assert told(found) == [("scan", ATTACKER.ip, None)]


def test_forged_pairs_neither_swamp_the_incidents_nor_hide_a_busy_attacker(model, tmp_path):
    pairs = zip(neighbours(host("10.3.0.0"), 150), neighbours(host("10.4.0.0"), 150), strict=True)
    probes = (
        shift(port_scan(*pair, seeded(at), ports=[at + 1], open_ports=()), at / 5)
        for at, pair in enumerate(pairs)
    )
    busy, ordinary = scan(OTHER, SERVER, 1, open_ports=()), visitors(VICTIM, 5, seconds=60)
    found = intrusions(capture(tmp_path, merge(ordinary, *probes, shift(busy, 30))), model)
    assert sum(one.details["rows"] for one in found) == 350
    assert len(found) <= 64 + 2
    assert ("scan", OTHER.ip, SERVER.ip) in told(found)
