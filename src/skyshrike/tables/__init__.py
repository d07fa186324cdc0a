"""Tables to Polars."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

import polars as pl


@dataclass(frozen=True)
class Table:
    features: pl.DataFrame
    labels: pl.Series | None
    label: str | None
    task: str | None
    layout: str | None
    dropped: dict[str, str]
    set_aside: pl.DataFrame
    notes: tuple[str, ...] = ()


def read_table(path, *, label=None, task=None, part="train"):
    kdd = tomllib.loads(Path(__file__).with_name("layouts.toml").read_text())["layout"][0]
    if str(path).endswith(".mat"):
        import h5py

        with h5py.File(path) as file:
            data = file["data_tr" if part == "train" else "data_te"][()]
        kinds = ["mean", "std", "median", "mad", "skewness", "kurtosis", "max", "min", "rms"]
        names = [
            f"{what}_{kind}{'' if kind in kinds[4:6] else unit}{side}"
            for side in ([""] if len(data) == 19 else ["_a", "_b", ""])
            for what, unit in (("iat", "_s"), ("size", "_bytes"))
            for kind in kinds
        ]
        labels = pl.Series("label", ["drone" if one else "normal" for one in data[-1]])
        features = pl.DataFrame(dict(zip(names, data[:-1])))
        return Table(features, labels, "label", "binary", "UAV", {}, pl.DataFrame())
    is_kdd = "kdd" in str(path).lower()
    frame = pl.read_csv(Path(path).read_bytes(), has_header=not is_kdd, infer_schema_length=30000)
    if is_kdd:
        frame.columns = [*kdd["columns"], "label", "difficulty"][: frame.width]
    label = label or next(n for n in ("attack_cat", "Attack", "label", "Label", "class") if n in frame)
    families = {one: family for family, names in kdd["families"].items() for one in names}
    families |= {"Normal": "normal", "Benign": "normal", "BENIGN": "normal"}
    labels = frame[label].cast(pl.String).str.strip_chars(". ").replace(families)
    if task == "binary":
        labels = labels.replace_strict({"normal": "normal"}, default="attack")
    unwanted = ("id", "label", "Label", "difficulty", "Dataset", "IPV4_SRC_ADDR", "IPV4_DST_ADDR")
    aside = [name for name in unwanted if name in frame and name != label]
    dropped = dict.fromkeys(aside, "not a measurement")
    features = frame.drop(label, *aside)
    return Table(features, labels, label, task or "category", None, dropped, frame.select(aside))


def read_for(model, path):
    return read_table(path, label=model.card.label, task=model.card.task, part="test")
