"""A whole table, as features and labels."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from skyshrike.errors import InputError, check_known
from skyshrike.methods.model import Model
from skyshrike.methods.schema import Schema, name_key
from skyshrike.tables import doubts
from skyshrike.tables.cells import Numbers, categories, holds_numbers
from skyshrike.tables.exclusions import (
    ADDRESS,
    excluded_by_cells,
    excluded_by_name,
    excluded_by_values,
)
from skyshrike.tables.grid import Grid, Part, Remarks, check_size
from skyshrike.tables.label_columns import (
    choose_label,
    is_label_name,
    is_twin,
    layout_of_labels,
    named_column,
)
from skyshrike.tables.labels import TASKS, label_texts, task_of, to_classes, to_known_classes
from skyshrike.tables.layouts import Layout
from skyshrike.tables.matlab import MATRICES
from skyshrike.tables.naming import column_names, named_parts
from skyshrike.tables.source import open_grid
from skyshrike.tables.streaming import Selection
from skyshrike.words import listed

TWIN = "twin of the label"
CELL_BYTES = 16  # so that a long text counts as several cells


@dataclass(frozen=True)
class Table:
    features: pl.DataFrame  # floats and text, with null for what is missing
    labels: pl.Series | None  # each row's class, as text
    label: str | None  # the column that they came from
    task: str | None
    layout: str | None  # the published table that it was recognised as
    dropped: dict[str, str]  # the columns kept from the model, and why
    set_aside: pl.DataFrame  # their cells
    notes: tuple[str, ...]  # warnings
    columns: tuple[str, ...]  # all of the file's, in order
    written: pl.Series | None  # the labels before they were gathered into classes


def read_table(
    path: Path | str, *, label: str | None = None, task: str | None = None, part: str = "train"
) -> Table:
    """Read a table to learn from. Rows with no label are left out, unless none has one.

    `task` is "binary" or "category". `part` picks the "train" or "test" rows of a .mat file.
    """
    check_known("part", part, MATRICES)
    if task is not None:
        check_known("task", task, TASKS)
    with open_grid(Path(path), part) as grid:
        whole = _whole(grid, Path(path))
        if label is None:
            label = choose_label(whole.cells, task, grid.layout)
        else:
            label = named_column(label, whole.cells, grid.layout)
        labels = texts = None
        if label is not None:
            layout = layout_of_labels(whole.cells[label], grid.layout)
            whole, texts = _labelled(whole, label, layout, grid.remarks)
            labels, task = to_classes(texts, task, layout, grid.remarks)
        features, dropped = _features(whole, label, grid)
    return Table(
        features,
        labels,
        label,
        task,
        grid.layout.name,
        dropped,
        set_aside=pl.DataFrame([whole.cells[name] for name in dropped]),
        notes=(*grid.remarks, *(() if labels is None else doubts.giveaways(features, labels))),
        columns=tuple(column_names(grid)),
        written=texts,
    )


def read_for(model: Model, path: Path | str, *, part: str = "test") -> Table:
    """Read a table to judge `model` by: its columns, and labels spelled as its classes are."""
    return read_like(model.schema, path, label=model.card.label, task=model.card.task, part=part)


def read_like(
    schema: Schema, path: Path | str, *, label: str | None, task: str | None, part: str = "test"
) -> Table:
    """Read a test table to match a training table, whose `label` and `task` are given."""
    classes = schema.classes
    task = task or task_of(classes)
    with open_grid(Path(path), part) as grid:
        selection = Selection(schema, grid)
        whole = _whole(grid, Path(path))
        others = whole.cells.drop(selection.columns)
        by_key = {name_key(name): name for name in others.columns}
        trained_on, label = label, by_key.get(name_key(grid.layout.spelling(label or "")))
        if label is None or not label_texts(others[label], grid.layout).count():
            label = choose_label(others, task, grid.layout)
        labels = texts = None
        if label is not None:
            layout = layout_of_labels(others[label], grid.layout)
            whole, texts = _labelled(whole, label, layout, grid.remarks)
            labels = to_known_classes(texts, classes, task, layout)
            if trained_on and name_key(trained_on) not in by_key:
                _check_stand_in(labels, trained_on, schema)
        features = selection.features(whole)
    dropped = {name: "not read by the model" for name in others.columns if name != label}
    set_aside = pl.DataFrame([whole.cells[name] for name in dropped])
    notes, columns = (*grid.remarks,), tuple(column_names(grid))
    return Table(
        features, labels, label, task, grid.layout.name, dropped, set_aside, notes, columns, texts
    )


def _check_stand_in(labels: pl.Series, trained_on: str, schema: Schema) -> None:
    """Another column of labels may be about something else, and would score 0%."""
    if not labels.is_in([str(name) for name in schema.classes]).any():
        raise InputError(
            f"it has no column {trained_on!r}, and {labels.name!r} holds none of the classes that"
            " were learned from it; add that column"
        )


def _whole(grid: Grid, path: Path) -> Part:
    parts, rows, size = [], 0, 0
    for part in named_parts(grid):
        parts.append(part)
        rows += len(part.cells)
        size += max(
            len(part.cells) * part.cells.width, int(part.cells.estimated_size()) // CELL_BYTES
        )
        check_size(size)
    for doubt in doubts.swapped_names(path, rows, grid.layout):
        grid.remarks.add(doubt)
    return Part(pl.concat(part.cells for part in parts), pl.concat(part.places for part in parts))


def _labelled(whole: Part, label: str, layout: Layout, remarks: Remarks) -> tuple[Part, pl.Series]:
    texts = label_texts(whole.cells[label], layout)
    if not texts.count():
        raise InputError(f"column {label!r} holds no labels; fill it in, or name another")
    remarks.count("left out {} with no label", "row", whole.places.filter(texts.is_null()))
    return whole.where(texts.is_not_null()), texts.drop_nulls()


def _features(whole: Part, label: str | None, grid: Grid) -> tuple[pl.DataFrame, dict[str, str]]:
    layout = grid.layout
    others = [cells for cells in whole.cells if cells.name != label]
    labels = None if label is None else label_texts(whole.cells[label], layout)
    reasons = {cells.name: _reason_to_drop(cells, labels, layout) for cells in others}
    kept = [cells for cells in others if not reasons[cells.name]]

    numeric = pl.DataFrame([cells for cells in kept if _is_numeric(cells, layout)])
    numbers = Numbers(grid.may_have_decimal_commas).read(whole._replace(cells=numeric))
    typed = pl.DataFrame(
        [numbers[one.name] if one.name in numbers else categories(one) for one in kept]
    )
    unpublished = typed.drop(layout.columns, strict=False)
    for doubt in doubts.numbers_as_text(unpublished):
        grid.remarks.add(doubt)
    reasons |= {values.name: excluded_by_values(values) for values in unpublished}

    dropped = {name: reason for name, reason in reasons.items() if reason}
    features = typed.drop(dropped, strict=False)
    if layout.columns and (added := features.drop(layout.columns, strict=False).columns):
        grid.remarks.add(f"the model will read {listed(added)}, which {layout.name} does not have")
    if not features.width:
        causes = "".join(f", {name!r} is dropped ({why})" for name, why in [*dropped.items()][:3])
        raise InputError(
            f"no column is left to learn from{causes};"
            " give measurements, with commas, semicolons or tabs between them"
        )
    return features, dropped


def _reason_to_drop(cells: pl.Series, labels: pl.Series | None, layout: Layout) -> str | None:
    if is_label_name(cells.name):
        return "no labels" if labels is None else TWIN
    if cells.name in layout.addresses:
        return ADDRESS
    if reason := excluded_by_name(cells.name) or excluded_by_cells(cells):
        return reason
    return TWIN if labels is not None and is_twin(cells, labels, layout) else None


def _is_numeric(cells: pl.Series, layout: Layout) -> bool:
    if cells.name in layout.columns and cells.name not in layout.texts:
        return True
    return holds_numbers(cells) and not (cells.name in layout.texts and cells.dtype == pl.String)
