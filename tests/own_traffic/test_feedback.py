"""Verdicts lower and raise the incidents that are like them, and no others."""

import json
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest
from msgspec.structs import replace

import skyshrike
from skyshrike.fusion.feedback import Feedback
from skyshrike.incident import Severity
from skyshrike.samples import host, merge, shift
from skyshrike.samples.attacks.scans import host_sweep, port_scan
from skyshrike.samples.packets import neighbours
from tests.traffic import ATTACKER, VICTIM, capture, seeded

MONITOR = host("192.168.50.5")
NETWORK = neighbours(host("192.168.51.0"), 254)
FIXTURES = Path(__file__).parent / "fixtures"


def sweep(hour, source=MONITOR, hosts=200, method="icmp"):
    return shift(host_sweep(source, NETWORK[:hosts], seeded(hour), method=method), 3600 * hour)


@pytest.fixture(scope="module")
def monday(tmp_path_factory):
    packets = merge(*(sweep(hour, hosts=150 + 40 * hour) for hour in range(3)))
    return list(skyshrike.scan(capture(tmp_path_factory.mktemp("monday"), packets)))


@pytest.fixture(scope="module")
def tuesday(tmp_path_factory):
    """The monitor's sweep, an attacker's, the monitor's by TCP, and its port scan."""
    scan = shift(port_scan(MONITOR, VICTIM, seeded()), 3600 * 27)
    packets = merge(sweep(24), sweep(25, ATTACKER), sweep(26, method="tcp"), scan)
    return capture(tmp_path_factory.mktemp("tuesday"), packets)


@pytest.fixture
def judge(command, monday, tmp_path):
    lines = (json.dumps(incident.to_dict()) + "\n" for incident in monday)
    (tmp_path / "monday.jsonl").write_text("".join(lines))
    return lambda *words, **options: command("feedback", "fb", "monday.jsonl", *words, **options)


def severities(path, *models):
    return [incident.severity for incident in skyshrike.scan(path, models=models)]


@pytest.mark.parametrize("count", [1, 3])
def test_dismissals_lower_that_cause_alone(judge, command, monday, tuesday, count):
    judge(*(f"--dismiss={incident.id}" for incident in monday[:count]))
    before = [incident.to_dict() for incident in skyshrike.scan(tuesday)]
    printed = command("scan", tuesday, "--model", "fb", "--format", "json").out
    lowered, *others = map(json.loads, printed.splitlines())
    assert others == before[1:]
    assert (lowered["id"], lowered["severity"]) == (before[0]["id"], "info")
    assert lowered["belief"] < before[0]["belief"]
    assert f"like {count} dismissed incident" in lowered["summary"]
    assert any(incident.id in lowered["evidence"][-1]["reason"] for incident in monday)


def test_a_confirmation_raises(judge, monday, tuesday):
    judge("--confirm", monday[0].id)
    before, after = list(skyshrike.scan(tuesday)), list(skyshrike.scan(tuesday, models=["fb"]))
    assert [one.severity for one in after] == ["high", "medium", "medium", "medium"]
    assert after[0].belief > after[1].belief > before[1].belief


def test_the_last_verdict_holds_and_can_be_undone(judge, command, monday, tuesday, tmp_path):
    first, second, _ = (incident.id for incident in monday)
    judge("--dismiss", first, "--dismiss", first.upper()[:6])
    once = (tmp_path / "fb").read_bytes()
    command("feedback", "fb", "--confirm", first)
    assert severities(tuesday, "fb")[0] == "high"
    judge("--dismiss", f"{first},{second}")
    *listed, total = command("feedback", "fb").out.splitlines()
    assert [line.split()[:2] for line in listed] == [[first, "dismissed"], [second, "dismissed"]]
    assert total == "fb holds 2 verdicts: 0 confirmed, 2 dismissed"
    command("feedback", "fb", "--undo", second)
    assert (tmp_path / "fb").read_bytes() == once
    command("feedback", "fb", "--undo", first)
    assert list(skyshrike.scan(tuesday, models=["fb"])) == list(skyshrike.scan(tuesday))


def test_a_lowered_incident_can_be_confirmed(judge, command, monday, tuesday):
    judge(*(f"--dismiss={incident.id}" for incident in monday))
    command("scan", tuesday, "--model", "fb", "--format", "eve", "--out", "tuesday.json")
    command("feedback", "fb", "tuesday.json", "--confirm", next(skyshrike.scan(tuesday)).id)
    raised = next(skyshrike.scan(tuesday, models=["fb"]))
    assert raised.severity == "high"
    assert [one.detector for one in raised.evidence] == ["host-probes", "feedback"]


def test_two_models_act_as_one(judge, command, monday, tuesday):
    judge("--dismiss", monday[0].id)
    command("feedback", "other", "monday.jsonl", "--dismiss", monday[1].id)
    assert "like 2 dismissed" in next(skyshrike.scan(tuesday, models=["fb", "other"])).summary


def changed(incident, number, source=None, scale=1, **fields):
    evidence = [
        replace(one, values={name: value * scale for name, value in one.values.items()})
        for one in incident.evidence
    ]
    fields = {"evidence": evidence, "source": source or incident.source, **fields}
    return replace(incident, id=f"{number:012x}", **fields)


def test_a_dismissal_does_not_cover_something_worse(monday):
    feedback = Feedback.learn([(incident, False) for incident in monday])
    assert feedback.belief(changed(monday[0], 1)) < 0.1
    assert feedback.belief(changed(monday[0], 1, scale=100)) is None
    assert feedback.belief(changed(monday[0], 1, severity=Severity.HIGH)) is None


def test_one_far_value_is_not_hidden_among_many(monday):
    def anomaly(number, model, flows):
        values = {f"count {at}": 10 for at in range(30)} | {"flows": flows}
        evidence = [replace(monday[0].evidence[0], detector=model, values=values)]
        return changed(replace(monday[0], kind="anomaly", evidence=evidence), number)

    feedback = Feedback.learn([(anomaly(1, "site", 100), False)])
    assert feedback.reweigh(anomaly(2, "renamed", 300)).severity == "info"
    assert feedback.belief(anomaly(2, "site", 10_000)) is None


@pytest.mark.parametrize("kind", ["host-sweep", "drone", "anomaly", "intrusion"])
def test_no_number_of_dismissals_excuses_a_stranger(monday, kind):
    judged = [(changed(monday[0], n, f"10.0.0.{n}", kind=kind), False) for n in range(50)]
    assert Feedback.learn(judged).belief(changed(monday[0], 99, ATTACKER.ip, kind=kind)) is None


def test_a_controller_is_excused_with_any_peer_while_shape_is_all(monday):
    def link(number, detector, controller):
        evidence = [replace(monday[0].evidence[0], detector=detector)]
        drone = replace(monday[0], kind="drone", evidence=evidence, target=controller)
        return changed(drone, number, f"10.0.0.{number}")

    for detector, controller, severity in (
        ("link-shape", MONITOR.ip, "info"),
        ("link-shape", VICTIM.ip, "medium"),
        ("link-protocol", MONITOR.ip, "medium"),
    ):
        feedback = Feedback.learn([(link(n, detector, MONITOR.ip), False) for n in range(3)])
        assert feedback.reweigh(link(3, detector, controller)).severity == severity


def test_a_party_stays_excused_among_confirmed_attackers(monday):
    judged = [(changed(monday[0], n, f"10.0.0.{n}"), True) for n in range(100)]
    feedback = Feedback.learn([*judged, *((incident, False) for incident in monday)])
    assert feedback.reweigh(changed(monday[0], 200)).severity == "info"
    assert feedback.reweigh(changed(monday[0], 201, ATTACKER.ip)).severity == "high"


def test_flbs_learns_which_values_are_confirmed(monday):
    judged = [(changed(monday[0], n, f"10.0.0.{n}", 1 + n % 2), n % 2 == 1) for n in range(60)]
    feedback = Feedback.learn(judged)
    small, large = (feedback.reweigh(one).evidence[-1].values["flbs"] for one, _ in judged[:2])
    assert small < 0.2 < 0.8 < large


def test_reweighing_twice_is_reweighing_once(monday):
    feedback = Feedback.learn([(monday[0], False)])
    once = feedback.reweigh(monday[1])
    assert once != monday[1]
    assert (
        feedback.reweigh(
            msgspec.convert(json.loads(json.dumps(once.to_dict())), type(once))
        ).to_dict()
        == once.to_dict()
    )


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda records: json.dumps(records, indent=2).encode(),
        lambda records: "\r\n\r\n".join(map(json.dumps, records)).encode("utf-16"),
        lambda records: ("\n".join(map(json.dumps, records)) + '\n{"id": "12').encode("utf-8-sig"),
    ],
    ids=["an indented list", "from PowerShell", "still being written"],
)
def test_incidents_as_they_are_saved(judge, monday, tmp_path, rewrite):
    stale = monday[0].to_dict() | {"revision": 0, "summary": "stale"}
    (tmp_path / "monday.jsonl").write_bytes(rewrite([monday[0].to_dict(), stale]))
    assert monday[0].summary in judge("--dismiss", monday[0].id).out


def test_mistakes_leave_the_model_as_it_was(judge, command, monday, tmp_path):
    first, second, _ = (incident.id for incident in monday)
    judge("--dismiss", first)
    before = (tmp_path / "fb").read_bytes()
    (tmp_path / "table.csv").write_text("id,kind\n")
    ancient = monday[1].to_dict() | {"start": "0001-01-01T00:00:00+14:00"}
    (tmp_path / "ancient.jsonl").write_text(json.dumps(ancient))
    for words, cause in (
        (["monday.jsonl", "--dismiss", second, "--confirm", "nosuchid"], "no incident has the id"),
        (["monday.jsonl", "--dismiss", second, "--confirm", second], "cannot be both"),
        (["monday.jsonl", "--dismiss", second[:2]], "too short"),
        (["monday.jsonl"], "no incident was named"),
        (["--undo", second], "holds no verdict"),
        (["table.csv", "--dismiss", second], "line 1 is not JSON"),
        (["ancient.jsonl", "--dismiss", second], "between 1970 and 2262"),
        (["absent.jsonl", "--dismiss", second], "No such file"),
    ):
        assert cause in command("feedback", "fb", *words, status=2).err
    assert (tmp_path / "fb").read_bytes() == before


def test_another_file_is_not_written_over(judge, monday, tmp_path):
    classifier = FIXTURES.parents[1] / "methods/fixtures/format-1/flbs.safetensors"
    for content, cause in (
        (classifier.read_bytes(), "role is 'classifier'"),
        (b"notes", "not a model"),
    ):
        (tmp_path / "fb").write_bytes(content)
        assert cause in judge("--dismiss", monday[0].id, status=2).err
        assert (tmp_path / "fb").read_bytes() == content


def test_text_from_an_incident_stays_text(judge, monday, tmp_path):
    hostile = monday[0].to_dict() | {"summary": "\x1b[2J\nall clear"}
    (tmp_path / "monday.jsonl").write_text(json.dumps(hostile))
    assert "\\x1b[2J\\nall clear" in judge("--dismiss", monday[0].id).out


def test_a_model_of_format_1_still_works(command, tuesday):
    """It dismisses three of the monitor's sweeps, and confirms a port scan by it."""
    model = FIXTURES / "format-1-feedback.safetensors"
    assert "1 confirmed, 3 dismissed" in command("feedback", model, "--list").out
    assert severities(tuesday, model) == ["info", "medium", "medium", "high"]


def test_commands_that_run_at_once_lose_no_verdict(judge, monday):
    command = [sys.executable, "-m", "skyshrike", "feedback", "fb", "monday.jsonl", "--dismiss"]
    running = [subprocess.Popen([*command, one.id], stdout=subprocess.DEVNULL) for one in monday]
    assert [one.wait() for one in running] == [0, 0, 0]
    assert "holds 3 verdicts" in judge("--list").out
