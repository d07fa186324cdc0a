"""A list of rules, of which every row meets exactly one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from skyshrike.methods.arrays import Floats, Integers, check_within
from skyshrike.methods.dbn_rules.coder import Coder
from skyshrike.methods.dbn_rules.conditions import Region, exact_text
from skyshrike.methods.dbn_rules.tree import Tree, Walker, forks, leaves, regions
from skyshrike.methods.predictor import Predictor
from skyshrike.methods.schema import Column, Schema
from skyshrike.words import counted


@dataclass(frozen=True)
class RuleList(Predictor):
    """The rules are the leaves of one tree, so that finding a row's rule takes a few steps."""

    tree: Tree  # its leaves number the rules from 0, the most used first
    shares: Floats  # [rule, class]: the teacher's mean belief, with the rule's class the highest
    support: Integers  # training rows that meet the rule
    confidence: Floats  # the share of those on which the teacher gives the rule's class
    stand_ins: Floats  # what a missing number counts as in each column, or NaN if rules say
    coder: Coder | None = None  # where the rules read its codes in place of the features

    @cached_property
    def conditions(self) -> dict[int, Region]:
        """Each rule's, by column."""
        return dict(zip(leaves(self.tree), regions(self.tree, {}), strict=True))

    @property
    def columns_read(self) -> list[int]:
        return sorted({fork.question.column for fork in forks(self.tree)})

    @cached_property
    def _walker(self) -> Walker:
        return Walker(self.tree)

    def fired(self, rows: Floats) -> Integers:
        """The rule that each row meets."""
        return self._walker(rows if self.coder is None else self.coder(rows))

    def beliefs(self, rows: Floats) -> Floats:
        return self.shares.take(self.fired(rows), axis=0)

    def describe(self, schema: Schema) -> list[str]:
        rules = range(len(self.support))
        return [
            f"{counted(len(rules), 'rule')}; every row meets exactly one. Support counts training "
            "rows, and confidence is the share of them on which the imitated model agrees.",
            *(self.rule_text(rule, schema) for rule in rules),
            *self._notes(self.columns_read, schema),
        ]

    def trace(self, row: Floats, schema: Schema) -> list[str]:
        rule = int(self.fired(row[np.newaxis])[0])
        missing = [at for at in self.conditions[rule] if self.coder or np.isnan(row[at])]
        return [self.rule_text(rule, schema), *self._notes(missing, schema)]

    def check(self, schema: Schema) -> None:
        columns, rules = self._columns(schema), len(self.support)
        shapes = self.shares.shape, self.support.shape, self.confidence.shape, self.stand_ins.shape
        if shapes != ((rules, len(schema.classes)), (rules,), (rules,), (len(columns),)):
            raise ValueError("the rules' tables do not fit each other")
        if not (self.shares >= 0).all() or not np.allclose(self.shares.sum(axis=1), 1):
            raise ValueError("a rule's beliefs are not shares")
        check_within(self.support, self.confidence, least=0, most=2**53)
        if sorted(leaves(self.tree)) != list(range(rules)):
            raise ValueError("the tree leads to other rules")
        if not all(fork.question.suits(columns) for fork in forks(self.tree)):
            raise ValueError("the rules read other features")
        if self.coder:
            self.coder.check(schema)

    def _columns(self, schema: Schema) -> Sequence[Column]:
        return schema.columns if self.coder is None else self.coder.columns

    def rule_text(self, rule: int, schema: Schema) -> str:
        columns = self._columns(schema)
        tests = " and ".join(
            condition.text(columns[at], self.stand_ins[at])
            for at, condition in self.conditions[rule].items()
        )
        verdict = schema.classes[self.shares[rule].argmax()]
        confidence = f", confidence {self.confidence[rule]:.2%}" if self.support[rule] else ""
        return (
            f"Rule {rule + 1}: {f'if {tests} then' if tests else 'always'} {verdict} "
            f"(support {self.support[rule]:,}{confidence})"
        )

    def _notes(self, read: Sequence[int], schema: Schema) -> list[str]:
        """What it takes to apply the rules by hand to the columns `read`."""
        if self.coder:
            widths = "-".join(map(str, self.coder.widths))
            return [f"The codes are the outputs of a {widths} deep belief network."]
        notes = []
        if stand_ins := [
            f"{schema.columns[at].name} = {exact_text(self.stand_ins[at])}"
            for at in read
            if not np.isnan(self.stand_ins[at])
        ]:
            notes.append(f"A missing number counts as its median: {', '.join(stand_ins)}.")
        if any(schema.columns[at].categories for at in read):
            notes.append("A missing or unseen category is in no set.")
        return notes
