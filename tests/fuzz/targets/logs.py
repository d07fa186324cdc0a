"""Text and tables from other programs: flow logs, tables, label files and incident files."""

import io
import json
from functools import cache

import h5py
import numpy as np
import polars as pl

import skyshrike
from skyshrike.tables import read_table
from tests.flowlogs import writers
from tests.fuzz import scenes
from tests.fuzz.mutation import mutated, mutated_document, mutated_text
from tests.methods.published import FIXTURES
from tests.methods.tables import flows

FLOWS = [
    *writers.port_scan(ports=40),
    *(writers.download(number, number) for number in range(10)),
    writers.datagrams(3, 5000, 4),
    writers.datagrams(4, 9, 400, source="fd00::1", target="fd00::2"),
]
LABELS = b"""label,start,end,source,target,target_port,protocol,input
scan,2023-11-14 22:13:20,2023-11-14T23:14:00+01:00,192.168.50.66,192.168.50.0/24,*,tcp,
drone,1700000000,1700000009.5,192.168.10.1 60:60:1f:00:00:01,,8889,17,scene.pcapng
"""
INCIDENT = json.loads("""{
    "id": "9f2c41d07a3b", "revision": 1, "status": "closed", "sensor": "gate", "kind": "drone",
    "severity": "high", "start": "2026-05-04T10:15:02.120Z", "end": "2026-05-04T10:17:40.003Z",
    "source": "192.168.0.1", "target": "192.168.0.2", "belief": 0.94, "ignorance": 0.05,
    "summary": "Drone link", "details": {"channel": 6}, "filter": "ip", "input": "a.pcap",
    "evidence": [
        {"detector": "link-shape", "belief": 0.9, "reason": "", "rule": "", "values": {"a": 2.0}}
    ]
}""")


def fuzz(trial):
    for read in (flow_log, flow_log, table, labels, incidents):
        with trial.may_refuse():
            read(trial)


def packed(chance, text):
    content = chance.choice(scenes.COMPRESSORS)(text)
    return mutated(chance, content) if chance.one_in(10) else content


def damaged_lines(chance, text):
    """The first lines name the columns, and are mostly spared so that the rest is read."""
    rarity = chance.choice([2, 10, 50])
    return b"".join(
        mutated_text(chance, line) if chance.one_in(rarity if at > 2 else 12) else line
        for at, line in enumerate(text.splitlines(keepends=True))
    )


def flow_log(trial):
    logs = trial.choices(list(writers.WRITERS.values()), k=trial.choice([1, 1, 1, 2]))
    text = b"".join(damaged_lines(trial, write(FLOWS).encode()) for write in logs)
    trial.read_traffic(trial.write("flows.log", packed(trial, text)), "flows", "hosts")


@cache
def sound_table():
    frame, classes = flows(30)
    return frame.with_columns(label=pl.Series(classes))


def table(trial):
    path = trial.choice([delimited, delimited, delimited, parquet, matlab])(trial)
    if trial.one_in(2):
        read_table(path)
    else:
        trial.command("predict", FIXTURES / "format-1/dbn-rules.safetensors", path)


def delimited(trial):
    text = sound_table().write_csv(separator=trial.choice(",;\t")).encode()
    return trial.write("table.csv", packed(trial, damaged_lines(trial, text)))


def parquet(trial):
    """The format is Polars' to parse; the types of the columns are ours to judge."""
    kinds = pl.String, pl.Binary, pl.Categorical, pl.Boolean, pl.Int128, pl.Decimal(38, 2), pl.Date
    kind = trial.choice([*kinds, pl.Float32, pl.Duration, pl.Time, pl.Null])
    column = pl.col("ports").cast(pl.String if kind in (pl.Binary, pl.Categorical) else pl.Int64)
    odd = column.cast(kind, strict=False).alias(trial.choice([*sound_table().columns, "", "^a$"]))
    sound_table().with_columns(odd).head(trial.choice([0, 1, 30])).write_parquet(
        out := io.BytesIO()
    )
    return trial.write("table.parquet", out.getvalue())


def matlab(trial):
    """Likewise HDF5."""
    shape = trial.choice([(19, 5), (55, 1), (1, 5), (2, 0), (5,), (2, 2, 2)])
    values = np.full(shape, trial.choice([0, 1, np.nan, np.inf, 0.5]))
    with h5py.File(out := io.BytesIO(), "w", userblock_size=512) as file, np.errstate(all="ignore"):
        file["data_tr"] = file["data_te"] = values.astype(
            trial.choice(["f8", "f2", "u1", "S3", "c8"])
        )
    return trial.write("table.mat", b"MATLAB 7.3 MAT-file".ljust(128) + out.getvalue()[128:])


def labels(trial):
    capture = trial.write("scene.pcapng", scenes.everything(), 0)
    path = trial.write("labels.csv", mutated_text(trial, LABELS))
    view = trial.choice(["flows", "hosts", "links", "radio", "mavlink"])
    skyshrike.features(capture, view, labels=path, threads=1)


def incidents(trial):
    records = [mutated_document(trial, INCIDENT), INCIDENT | {"id": "0123456789ab"}]
    text = "\n".join(map(json.dumps, records)).encode()
    path = trial.write("incidents.jsonl", mutated_text(trial, text) if trial.one_in(4) else text)
    model = trial.folder / "feedback.model"
    trial.command("feedback", model, path, "--confirm", "9f2c", "--dismiss", "0123")
    trial.command("feedback", model, "--list")
