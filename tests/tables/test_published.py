"""The benchmark tables as published. The counts are those that their sources state."""

import gzip
import io
from collections import Counter
from itertools import islice

import polars as pl
import pytest

from skyshrike import InputError
from skyshrike.methods.boosted.classifier import BoostedClassifier
from skyshrike.tables import read_for, read_table
from tests.tables.samples import with_lines

NSL = "nsl-kdd/KDDTest+.txt.gz"
KDD99 = "kdd99/corrected.gz"
UNSW = "unsw-nb15/UNSW_NB15_82332-rows.csv.gz"
NETFLOW = "netflow-v2/NF-BoT-IoT-v2-reduced.csv.gz"
CIC_85 = "cic-ids2017/Friday-DDos-first299.csv.gz"
CIC_84 = "cic-ids2017/cicflowmeter4-unlabelled.csv.gz"
CIC_78 = "cic-ids2017/Friday-Morning-Bot-subset.csv.gz"
SIDES = {True: "normal", False: "anomaly"}  # as in NSL-KDD's ARFF files


@pytest.fixture
def head(shared_data):
    """A table's first lines, cut to some of its columns."""

    def head(name, columns=slice(None), lines=300):
        with gzip.open(shared_data / "tables" / name, "rt", encoding="utf-8-sig") as file:
            rows = [line.rstrip().split(",")[columns] for line in islice(file, lines)]
        return "".join(",".join(row) + "\n" for row in rows)

    return head


@pytest.mark.parametrize(
    ("name", "features", "counts"),
    [
        (NSL, 41, {"normal": 9711, "DoS": 7458, "Probe": 2421, "R2L": 2754, "U2R": 200}),
        (KDD99, 41, {"normal": 60593, "DoS": 229853, "Probe": 4166, "R2L": 16189, "U2R": 228}),
        (CIC_78, 76, {"normal": 4588, "Bot": 1966}),
        ("uav-wifi/pub_dataset3.mat", 54, {"normal": 265, "drone": 235}),
        ("uav-wifi/pub_dataset4.mat", 18, {"normal": 576, "drone": 487}),
    ],
)
def test_features_and_families(shared_data, name, features, counts):
    table = read_table(shared_data / "tables" / name)
    assert (table.features.width, Counter(table.labels)) == (features, counts)


def test_nsl_kdd_has_the_same_features_at_any_width(read, head):
    full, without_score, bare = (read(head(NSL, slice(width))) for width in (43, 42, 41))
    assert full.features.equals(without_score.features)
    assert full.features.equals(bare.features)
    assert (full.dropped, bare.labels) == ({"difficulty": "difficulty score"}, None)


def test_nsl_kdd_as_people_save_it(read, head):
    text = head(NSL)
    clean = read(text)
    names = ",".join([*clean.features.columns, "class", "level"]).upper()
    numbered = [f"{at},{line}\n" for at, line in enumerate(text.splitlines())]
    for saved in (
        f"{names}\n{text}",
        "NSL-KDD\n" + text.replace(",", ";").replace(".", ",").replace("neptune", "Neptune"),
        ",".join(map(str, range(43))) + "\n" + text,
        "," + ",".join(map(str, range(43))) + "\n" + "".join(numbered),
        "".join(numbered),
    ):
        table = read(saved)
        assert table.features.equals(clean.features)
        assert table.labels.to_list() == clean.labels.to_list()


@pytest.mark.parametrize("name", ["{}", "column_{}", "V{}"])
@pytest.mark.parametrize("first", [0, 1])
def test_numbered_columns_are_the_published_ones(read, head, name, first):
    clean, label = read(head(NSL)), name.format(first + 41)
    frame = pl.read_csv(head(NSL).encode(), has_header=False, infer_schema_length=None)
    frame.columns = [name.format(first + at) for at in range(43)]
    frame.write_parquet(parquet := io.BytesIO())
    for table in (
        read(frame, label=label),
        read(parquet.getvalue()),
        read(frame.rename({label: "class"})),
        read(frame[:, ::-1].with_row_index("level_0")),
    ):
        assert table.features[clean.features.columns].equals(clean.features)
        assert (table.features.width, table.labels.to_list()) == (41, clean.labels.to_list())


@pytest.mark.parametrize("name", ["outcome", "target", "subclass"])
def test_a_renamed_label_keeps_its_families(read, head, name):
    clean = read(head(NSL))
    table = read(",".join([*clean.features.columns, name]) + "\n" + head(NSL, slice(42)))
    assert table.labels.to_list() == clean.labels.to_list()


def test_relabelled_rows(read, head):
    clean = read(head(NSL))
    is_normal, codes = clean.labels == "normal", clean.labels.rank("dense") - 1
    two = read(clean.features.with_columns(label=is_normal.replace_strict(SIDES)))
    assert (two.task, (two.labels == "attack").to_list()) == ("binary", (~is_normal).to_list())
    coded = read(clean.features.with_columns(label=codes))
    assert coded.labels.to_list() == codes.cast(pl.String).to_list()
    assert "0 is taken for normal" in coded.notes[0]


def test_a_twin_that_was_added_under_any_name(read, head):
    clean = read(head(NSL))
    table = read(clean.features.with_columns(clean.labels, bad=clean.labels != "normal"))
    assert table.dropped == {"bad": "twin of the label"}


def test_an_unknown_attack_keeps_its_name(read, head):
    table = read(head(NSL).replace("neptune", "newcomer"))
    assert "newcomer" in table.labels
    assert "no family is known for 'newcomer'" in table.notes[0]


def test_unsw_under_a_swapped_name(write, shared_data):
    path = write((shared_data / "tables" / UNSW).read_bytes(), "UNSW_NB15_training-set.csv.gz")
    table = read_table(path, task="binary")
    assert Counter(table.labels) == {"normal": 37000, "attack": 45332}
    assert (table.features.width, set(table.dropped)) == (42, {"id", "attack_cat"})
    assert "82,332 rows and its training set 175,341" in table.notes[0]


def test_the_full_unsw_files_have_no_header_and_leave_normal_rows_blank(read):
    row = "59.166.0.0,1390,149.171.126.6,{},udp,CON" + ",1" * 7 + ",dns" + ",2" * 33 + ",{}\n"
    table = read(row.format(53, ",0") + row.format("0x20", " Backdoors ,1"))
    assert table.labels.to_list() == ["normal", "Backdoor"]
    assert set(table.dropped) == {"srcip", "sport", "dstip", "dsport", "stime", "ltime", "label"}


@pytest.mark.parametrize(("name", "label"), [(UNSW, "attack_cat"), (NETFLOW, "Attack")])
def test_without_labels_or_a_header(read, head, name, label):
    table = read(head(name))
    assert table.label == label
    for text in (head(name), head(name, slice(43))):
        assert read(text).features.equals(table.features)
        assert read(text.split("\n", 1)[1]).features.equals(table.features)


def test_netflow_loses_its_addresses_and_twins(read, head):
    assert set(read(head(NETFLOW)).dropped) == {
        *("IPV4_SRC_ADDR", "IPV4_DST_ADDR", "L4_SRC_PORT", "L4_DST_PORT"),
        *("DNS_QUERY_ID", "Label", "Dataset"),
    }


def test_cic_releases_have_the_same_columns(read, head):
    old, new = read(head(CIC_85)), read(head(CIC_84))
    assert old.features.columns == new.features.columns
    assert (old.features.width, new.labels) == (77, None)
    assert old.features["Flow Bytes/s"].is_infinite().any()


@pytest.mark.parametrize("name", [CIC_84, CIC_85])
def test_a_cic_header_among_the_rows(read, head, name):
    header, rows = head(name).split("\n", 1)
    table = read(with_lines(head(name), 50, header))
    assert table.features.equals(read(head(name)).features)
    assert table.notes == ("skipped 1 repeated header (line 51)",)
    with pytest.raises(InputError, match="line 1 holds values, not column names"):
        read(with_lines(rows, 50, header))


def test_cic_web_attacks_in_their_published_encoding(read, head):
    data = head(CIC_85).encode().replace(b"BENIGN", b"Web Attack \x96 XSS", 1)
    assert read(data).labels[0] == "WebAttack"


def test_a_model_of_families_is_not_judged_by_two_classes(read, write, head):
    table = read(head(UNSW, lines=400))
    model = BoostedClassifier(rounds=1).fit(table.features, table.labels).model_
    path = write(head(UNSW, lines=400).replace("attack_cat", "remark"))
    with pytest.raises(InputError, match="says only normal or attack"):
        read_for(model, path)
