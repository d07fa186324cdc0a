"""A model as `model.h`, `model.c` and `example.c`."""

import logging
from collections.abc import Sequence
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from skyshrike.errors import InputError
from skyshrike.export import c_text
from skyshrike.export.belief_rules import belief_rule_parts
from skyshrike.export.clusters import cluster_parts
from skyshrike.export.fixed_point import FixedPoint
from skyshrike.export.interface import Interface
from skyshrike.export.kinds import DISTIL, exportable
from skyshrike.export.rule_list import rule_list_parts
from skyshrike.export.spellings import NUMBER_WORDS, category_spellings
from skyshrike.export.wider_rows import wider_rows
from skyshrike.methods.dbn_rules.predictor import RuleList
from skyshrike.methods.ebrb.predictor import BeliefRules
from skyshrike.methods.model import Model

LARGE_TABLE_BYTES = 32_000  # all the flash of a small board
LEAST_CELL_BYTES = 1100  # a double written out in full

_log = logging.getLogger(__name__)


def c_files(model: Model, printed: Sequence[str], prefix: str, is_integer: bool) -> dict[str, str]:
    """Each file's text by its name. `printed` is what the example prints for each class."""
    predictor, schema = exportable(model), model.schema
    interface, fixed = Interface(schema, prefix), None
    if is_integer:
        if not isinstance(predictor, RuleList) or predictor.coder:
            raise InputError(f"this model needs floating point; for --integer, {DISTIL}")
        fixed = FixedPoint.of(predictor.tree, schema.names)
    if isinstance(predictor, RuleList):
        kind, parts = "rule_list", rule_list_parts(predictor, schema, interface, fixed)
    elif isinstance(predictor, BeliefRules):
        kind, parts = "belief_rules", belief_rule_parts(predictor, schema, interface)
    else:
        kind, parts = "clusters", cluster_parts(predictor, schema, interface)
        if (size := parts["table_bytes"]) > LARGE_TABLE_BYTES:
            _log.warning(
                f"warning: its tables take {size // 1000:,} KB of flash; for less, {DISTIL}"
            )

    values = parts | _example_parts(interface, printed)
    values |= {
        "kind": kind,
        "method": model.card.method,
        "prefix": prefix,
        "PREFIX": prefix.upper(),
        "members": interface.members,
        "classes": interface.classes,
        "fixed": fixed,
        "wider_rows": wider_rows(model),
        "scales": _scales(interface, fixed) if fixed else {},
    }
    templates = {"model.h": "model.h", "model.c": f"{kind}.c", "example.c": "example.c"}
    environment = _environment()
    return {
        name: environment.get_template(f"{template}.jinja").render(values)
        for name, template in templates.items()
    }


def _scales(interface: Interface, fixed: FixedPoint) -> dict[int, tuple[str, int]]:
    """Each number's constant and its decimals. All have one, so firmware outlives a retraining."""
    return {
        one.at: (interface.constant(one.name.rstrip("_"), "scale"), fixed.decimals.get(one.at, 0))
        for one in interface.members
        if not one.enum
    }


def _example_parts(interface: Interface, printed: Sequence[str]) -> dict[str, Any]:
    spellings = {one.at: category_spellings(one) for one in interface.members if one.enum}
    lengths = [len(text.encode()) for known in spellings.values() for text in known]
    return {
        "printed": printed,
        "spellings": spellings,
        "number_words": NUMBER_WORDS,
        "longest_cell": max([LEAST_CELL_BYTES, *lengths]),
    }


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "comment": c_text.comment,
        "quoted": c_text.string,
        "number": c_text.number,
        "numbers": c_text.numbers,
        "filled": c_text.filled,
    }
    return environment
