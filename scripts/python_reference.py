"""The reference of the Python API, from its signatures and docstrings."""

import inspect
from collections.abc import Iterator
from typing import Any

import skyshrike
from skyshrike import methods, tables
from skyshrike.methods.model import Model
from skyshrike.pipeline.scan import Scan
from skyshrike.summary import Summary


def python_api() -> Iterator[str]:
    named = {f"skyshrike.{name}": getattr(skyshrike, name) for name in skyshrike.__all__}
    named["skyshrike.tables.read_table"] = tables.read_table
    yield "\n## Functions"
    for name, function in named.items():
        if inspect.isfunction(function):
            yield _entry(_call(name, function), function)

    yield "\n## What they return and raise"
    for kind in Scan, Summary, Model, *filter(inspect.isclass, named.values()):
        yield _entry(kind.__name__, kind)
        if fields := inspect.get_annotations(kind):
            yield f"\nFields: {', '.join(f'`{field}`' for field in fields)}."
        if members := list(_members(kind)):
            yield "\n" + "\n".join(members)

    yield "\n## Estimators, in `skyshrike.methods`"
    for name in methods.__all__:
        yield _entry(name, estimator := getattr(methods, name))
        yield f"\nDefaults: `{_call('', estimator)[1:-1]}`."


def _entry(title: str, thing: Any) -> str:
    return f"\n### `{title}`\n\n{inspect.getdoc(thing)}"


def _members(kind: type) -> Iterator[str]:
    for name, member in vars(kind).items():
        is_method = inspect.isfunction(member)
        if not name.startswith("_") and (is_method or isinstance(member, property)):
            said = " ".join((inspect.getdoc(member) or "").split())
            yield f"- `{_call(name, member) if is_method else name}`{': ' * bool(said)}{said}"


def _call(name: str, function: Any) -> str:
    """Without annotations, which editors show, and whose text differs between Pythons."""
    parameters = inspect.signature(function).parameters.values()
    plain = [one.replace(annotation=one.empty) for one in parameters if one.name != "self"]
    return f"{name}{inspect.Signature(plain)}"
