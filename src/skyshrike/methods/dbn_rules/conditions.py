"""What a rule asks of one feature, with all its tests on that feature merged."""

from dataclasses import dataclass
from math import inf, isnan

from skyshrike.methods.schema import Column


@dataclass(frozen=True)
class Interval:
    """`above < value <= up_to`. An end that is left open takes in its infinity."""

    above: float = -inf
    up_to: float = inf
    takes_missing: bool = False

    def __and__(self, other: "Condition") -> "Interval":
        assert isinstance(other, Interval)
        return Interval(
            max(self.above, other.above),
            min(self.up_to, other.up_to),
            self.takes_missing and other.takes_missing,
        )

    @property
    def is_empty(self) -> bool:
        return self.above >= self.up_to and not self.takes_missing

    def text(self, column: Column, stand_in: float) -> str:
        """Where a number stands in for missing ones, the bounds already say if they match.

        >>> Interval(28, 1032, takes_missing=True).text(Column("src_bytes"), stand_in=44)
        '28 < src_bytes <= 1032'
        >>> Interval(above=0.5, takes_missing=True).text(Column("rate"), stand_in=float("nan"))
        '(rate > 0.5 or missing)'
        """
        above, up_to = exact_text(self.above), exact_text(self.up_to)
        if self.above >= self.up_to:
            return f"{column.name} is missing"
        if self.above == -inf and self.up_to == inf:
            return f"{column.name} is not missing"
        if self.above == -inf:
            bounds = f"{column.name} <= {up_to}"
        elif self.up_to == inf:
            bounds = f"{column.name} > {above}"
        else:
            bounds = f"{above} < {column.name} <= {up_to}"
        return f"({bounds} or missing)" if self.takes_missing and isnan(stand_in) else bounds


@dataclass(frozen=True)
class Membership:
    """A missing or unseen category is in no set, so it meets every `not in`."""

    codes: frozenset[int]
    is_negated: bool = False

    def __and__(self, other: "Condition") -> "Membership":
        assert isinstance(other, Membership)
        if self.is_negated and other.is_negated:
            return Membership(self.codes | other.codes, is_negated=True)
        if self.is_negated:
            return other & self
        return Membership(
            self.codes - other.codes if other.is_negated else self.codes & other.codes
        )

    @property
    def is_empty(self) -> bool:
        return not self.codes and not self.is_negated

    def text(self, column: Column, stand_in: float) -> str:
        """
        >>> Membership(frozenset({1, 2})).text(Column("service", ("ftp", "http", "smtp")), 0)
        'service in {http, smtp}'
        """
        listed = ", ".join(column.text(code) for code in sorted(self.codes))
        return f"{column.name} {'not in' if self.is_negated else 'in'} {{{listed}}}"


Condition = Interval | Membership
Region = dict[int, Condition]  # by column; a row is inside if it meets them all


def narrowed(region: Region, column: int, condition: Condition) -> Region:
    return region | {column: region[column] & condition if column in region else condition}


def exact_text(number: float) -> str:
    """The shortest text that reads back as the same number."""
    return repr(float(number)).removesuffix(".0")
