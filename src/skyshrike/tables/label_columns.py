"""Which column holds the labels, and which others only repeat them."""

import re

import polars as pl

from skyshrike.errors import InputError, check_known
from skyshrike.methods.schema import name_key
from skyshrike.tables.exclusions import excluded_by_cells, words
from skyshrike.tables.labels import BINARY, CATEGORY, MOST_CLASSES, label_texts, names_attacks
from skyshrike.tables.layouts import UNKNOWN, Layout
from skyshrike.words import listed

_CERTAIN = re.compile(
    r"((binary|multi|true|detailed|class|attack)_?)?(labels?|class)|ground_truth"
    r"|(is_)?(attack|malicious|intrusion|benign)|attack_?(cat|category|type|name|family)"
)
# These may as well be measurements, as in `angle_of_attack`, so their values decide.
_LIKELY = re.compile(r"target|y|outcome|category|type|result|(is_)?(anomaly|drone|normal)")
_POSSIBLE = re.compile(r"(.*_)?(label|class|attack|(sub)?category|family|prediction)(_.*)?")
LEAST_AGREEMENT = 0.99  # published twins disagree on a few rows


def is_label_name(name: str) -> bool:
    return bool(_CERTAIN.fullmatch(words(name)))


def layout_of_labels(cells: pl.Series, layout: Layout) -> Layout:
    """A layout's attack names do not apply where another of its columns is to be learned."""
    is_named = is_label_name(cells.name) or _LIKELY.fullmatch(words(cells.name))
    return layout if is_named or names_attacks(cells, layout) else UNKNOWN


def named_column(label: str, cells: pl.DataFrame, layout: Layout) -> str:
    by_key = {name_key(name): name for name in cells.columns}
    if name := by_key.get(name_key(layout.spelling(label))):
        if cells[name].dtype.is_nested() or cells[name].dtype == pl.Binary:
            raise InputError(f"column {name!r} holds neither numbers nor text; name another")
        return name
    check_known("label column", label, cells.columns)
    return label


def choose_label(cells: pl.DataFrame, task: str | None, layout: Layout) -> str | None:
    """Of twins, the binary task takes the coarsest, and any other the finest."""
    certain, likely = (_candidates(cells, pattern, layout) for pattern in (_CERTAIN, _LIKELY))
    likely = [one for one in likely if one.n_unique() <= MOST_CLASSES]
    if not (columns := certain or likely):
        renamed = (one.name for one in cells if names_attacks(one, layout))
        return next((name for name in renamed if "predict" not in name.lower()), None)
    if not layout.name and not all(_are_twins(columns[0], other) for other in columns[1:]):
        names = listed([column.name for column in columns])
        raise InputError(f"any of {names} may hold the labels; choose one with --label")
    if certain and task == CATEGORY and all(one.n_unique() <= 2 for one in certain):
        columns += [other for other in likely if _are_twins(certain[0], other)]

    def fineness(labels: pl.Series) -> tuple[int, bool]:
        return labels.drop_nulls().n_unique(), labels.str.contains(r"\D").any()

    return (min if task == BINARY else max)(columns, key=fineness).name


def is_twin(cells: pl.Series, labels: pl.Series, layout: Layout) -> bool:
    """Whether a column is the labels again: a copy, or coded, grouped or refined under its name."""
    name, is_added = words(cells.name), layout.columns and cells.name not in layout.columns
    if is_added or _LIKELY.fullmatch(name) or _POSSIBLE.fullmatch(name):
        return cells.n_unique() <= MOST_CLASSES and _are_twins(label_texts(cells, layout), labels)
    return cells.dtype == pl.String and cells.equals(labels) and not _is_numeric(labels)


def _is_numeric(labels: pl.Series) -> bool:
    """A flag may equal labels of 0 and 1 by honest means, so it earns only a warning."""
    return labels.cast(pl.Float64, strict=False).count() > 0


def _candidates(cells: pl.DataFrame, pattern: re.Pattern[str], layout: Layout) -> list[pl.Series]:
    named = (one for one in cells if pattern.fullmatch(words(one.name)))
    texts = (label_texts(one, layout) for one in named if not excluded_by_cells(one))
    return [one for one in texts if one.count()]


def _are_twins(one: pl.Series, other: pl.Series) -> bool:
    pairs = pl.DataFrame({"one": one, "other": other}).group_by("one", "other").len()
    coarse, fine = sorted(("one", "other"), key=lambda name: pairs[name].n_unique())
    if pairs[coarse].n_unique() < 2 or pairs[fine].n_unique() > min(MOST_CLASSES, len(one) / 2):
        return one.equals(other)

    def misses(groups: str | pl.Expr, counts: pl.DataFrame) -> float:
        return len(one) - float(counts.group_by(groups).agg(pl.max("len"))["len"].sum())

    # Measured against guessing the commonest, which is nearly always right in a lopsided table.
    guessed = misses(pl.lit(0), pairs.group_by(coarse).agg(pl.sum("len")))
    return misses(fine, pairs) <= (1 - LEAST_AGREEMENT) * guessed
