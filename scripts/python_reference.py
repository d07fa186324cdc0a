"""The reference of the Python API, from its signatures and docstrings."""

import inspect
import re
from collections.abc import Iterable, Iterator
from typing import Any

import skyshrike
from skyshrike import methods, tables
from skyshrike.methods.attribution import Cause, Verdict
from skyshrike.methods.estimator import Estimator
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
    for kind in Scan, *filter(inspect.isclass, named.values()), Summary, Model, Verdict, Cause:
        yield from _class(kind)

    yield "\n## Estimators, in `skyshrike.methods`"
    yield from _class(Estimator)
    for name in methods.__all__:
        yield _entry(name, estimator := getattr(methods, name))
        yield f"\nKeywords: {_listed(inspect.signature(estimator).parameters)}."


def _class(kind: type) -> Iterator[str]:
    yield _entry(kind.__name__, kind)
    if kind is not Estimator and (fields := inspect.get_annotations(kind)):
        yield f"\nFields: {_listed(fields)}."
    if members := list(_members(kind)):
        yield "\n" + "\n".join(members)


def _entry(title: str, thing: Any) -> str:
    """The docstring's NumPy sections become lists, and its examples code."""
    text = re.sub(r"(?m)^(\w+)\n-+$", r"\1:\n", inspect.getdoc(thing))
    text = re.sub(r"(?m)^([\w, ]+) : ", lambda one: f"- {_listed(one[1].split(', '))}: ", text)
    text = re.sub(r"(?m)^>>> .*(\n.+)*", r"```pycon\n\g<0>\n```", text)
    return f"\n### `{title}`\n\n{text}"


def _listed(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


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
