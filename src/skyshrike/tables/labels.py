"""From a column of labels to classes."""

import re
from collections.abc import Iterable, Sequence

import polars as pl

from skyshrike.errors import InputError
from skyshrike.methods.arrays import Label
from skyshrike.methods.labels import HARMLESS, NO, YES, is_normal, label_key
from skyshrike.tables.cells import categories
from skyshrike.tables.exclusions import words
from skyshrike.tables.grid import Remarks
from skyshrike.tables.layouts import UNKNOWN, Layout
from skyshrike.words import listed

BINARY, CATEGORY = TASKS = "binary", "category"
NORMAL, ATTACK, DRONE = "normal", "attack", "drone"
MOST_CLASSES = 256

_ABNORMAL = {"anomaly", "abnormal", "malicious", "intrusion"}
_UNLABELLED = {"no_label", "needmanuallabel", "unlabelled", "unlabeled"}


def label_texts(cells: pl.Series, layout: Layout) -> pl.Series:
    """Each label in its commonest spelling, and null where a row has none."""
    texts = categories(cells).str.replace(r"^(-?\d+)[.,]0+$", "$1")
    counts = texts.drop_nulls().alias("text").value_counts()
    commonest: dict[str, str | None] = dict.fromkeys(_UNLABELLED)
    ranked = counts.sort("count", "text", descending=[True, False])["text"]
    spellings = {text: commonest.setdefault(label_key(text), text) for text in ranked}
    texts = texts.replace(spellings)
    return texts.fill_null(NORMAL) if layout.blank_is_normal else texts


def to_classes(
    texts: pl.Series, task: str | None, layout: Layout, remarks: Remarks
) -> tuple[pl.Series, str]:
    """The classes to learn, and the task, which is chosen here if it is None."""
    names = texts.unique().sort().to_list()
    if len(names) > 2 and all(map(str.isdecimal, names)):
        layout = UNKNOWN  # 1 is then one class among several, and not every attack
        if "0" in names:
            remarks.add("the labels are codes, and 0 is taken for normal; if it is not, use names")
    families = {name: _family(name, layout) or name for name in names}
    task = BINARY if _yes_is_normal(texts.name, names) else task or task_of(families.values())
    if task == BINARY:
        if len(names) > 1 and not layout.name and not any(map(is_normal, names)):
            raise InputError(
                f"none of the labels {listed(names)} means normal traffic;"
                " call that class normal, benign or 0, or use --task category"
            )
        positive = DRONE if DRONE in map(label_key, families.values()) else layout.positive
        return texts.replace(_two_sided(texts.name, names, positive)), task

    if (count := len(set(families.values()))) > MOST_CLASSES:
        raise InputError(
            f"column {texts.name!r} has {count:,} different values, past the limit of"
            f" {MOST_CLASSES} classes; name a column of classes with --label"
        )
    if layout.families and (strangers := [name for name in names if not _family(name, layout)]):
        remarks.add(f"no family is known for {listed(strangers)}; each is a class of its own")
    return texts.replace(families), task


def to_known_classes(
    texts: pl.Series, classes: Sequence[Label], task: str, layout: Layout
) -> pl.Series:
    """The labels as a model spells them. One that it was not trained on keeps its family's name."""
    known = {label_key(name): str(name) for name in classes}
    for spellings in (YES, NO, HARMLESS - NO):
        if len(learned := spellings & known.keys()) == 1:
            known |= dict.fromkeys(spellings, known[learned.pop()])
    names = texts.unique().to_list()
    if task == BINARY:
        return texts.replace(_two_sided(texts.name, names, DRONE if DRONE in known else ATTACK))
    families = {
        name: name if label_key(name) in known else _family(name, layout) or name for name in names
    }
    if layout.name and ATTACK in families.values() and ATTACK not in known:
        raise InputError(
            f"column {texts.name!r} says only normal or attack, but the model tells families;"
            " give a table that names the attacks, or train with --task binary"
        )
    return texts.replace({name: known.get(label_key(one), one) for name, one in families.items()})


def names_attacks(cells: pl.Series, layout: Layout) -> bool:
    """Whether a column that a published table does not have holds that table's labels."""
    if not layout.name or cells.name in layout.columns or cells.dtype != pl.String:
        return False
    return any(
        label_key(name) in (NORMAL, "benign") or _family(name, layout) in layout.families
        for name in cells.drop_nulls().unique(maintain_order=True).head(MOST_CLASSES)
    )


def task_of(classes: Iterable[Label]) -> str:
    keys = set(map(label_key, classes))
    return BINARY if keys <= {NORMAL, ATTACK} or keys <= {NORMAL, DRONE} else CATEGORY


def _family(name: str, layout: Layout) -> str | None:
    if not layout.name:
        return None
    if is_normal(name):
        return NORMAL
    if label_key(name) in {*YES, *_ABNORMAL, layout.positive}:
        return layout.positive
    letters = _letters(name)
    for family, members in layout.families.items():
        if letters in map(_letters, (family, *members)):
            return family
    return None


def _letters(name: str) -> str:
    """The dash in CIC-IDS2017's web attacks reaches people in several encodings."""
    return re.sub("[^a-z0-9]", "", name.casefold())


def _yes_is_normal(column: str, names: list[str]) -> bool:
    is_so_named = re.fullmatch("(is_)?(normal|benign)", words(column))
    return bool(is_so_named) and set(map(label_key, names)) <= YES | NO


def _two_sided(column: str, names: list[str], positive: str) -> dict[str, str]:
    if _yes_is_normal(column, names):
        return {name: NORMAL if label_key(name) in YES else positive for name in names}
    return {name: NORMAL if is_normal(name) else positive for name in names}
