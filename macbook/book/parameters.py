"""The kinds of value that a chapter's parameters take.

papermill passes ``false``, ``1e-3`` and ``[10, 20]`` as strings, so each kind converts as well as
checks. Its ``default`` is the value for which the chapter's text was written.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from macbook.errors import InputError


@dataclass(frozen=True)
class Parameter:
    """A kind of value. A ``default`` of ``None`` makes the parameter optional."""

    default: Any

    def check(self, name: str, value: Any) -> Any:
        """``value`` converted to this kind, or an ``InputError`` that says what is wanted."""
        if self.default is None and value in (None, "", "None"):
            return None
        try:
            return self.convert(value)
        except (TypeError, ValueError, OverflowError):
            raise InputError(f"The parameter {name} must be {self}, not {value!r}.") from None

    def convert(self, value: Any) -> Any:
        """``value`` as this kind; raises ``ValueError`` if it is none."""
        raise NotImplementedError


@dataclass(frozen=True)
class Number(Parameter):
    """A finite number from ``low`` to ``high``, both included, and greater than ``above``."""

    low: float = -math.inf
    high: float = math.inf
    above: float = -math.inf
    _noun = "a number"

    def convert(self, value: Any) -> float:
        number = float(value)
        in_range = self.low <= number <= self.high and number > self.above
        if isinstance(value, bool) or not (math.isfinite(number) and in_range):
            raise ValueError
        return number

    def __str__(self) -> str:
        bounds = {"above": self.above, "at least": self.low, "at most": self.high}
        stated = [f"{word} {bound:g}" for word, bound in bounds.items() if math.isfinite(bound)]
        return f"{self._noun} that is {' and '.join(stated)}" if stated else self._noun


class Integer(Number):
    """A whole number from ``low`` to ``high``, both included."""

    _noun = "a whole number"

    def convert(self, value: Any) -> int:
        number = super().convert(value)
        if not number.is_integer():
            raise ValueError
        return int(number)


class Flag(Parameter):
    """True or false."""

    def convert(self, value: Any) -> bool:
        word = str(value).strip().lower()
        if word not in ("true", "yes", "1", "false", "no", "0"):
            raise ValueError
        return word in ("true", "yes", "1")

    def __str__(self) -> str:
        return "true or false"


class Text(Parameter):
    """A name or a path. It may be empty only if its default is."""

    def convert(self, value: Any) -> str:
        if value is None or isinstance(value, list | dict) or (self.default and value == ""):
            raise ValueError
        return str(value)

    def __str__(self) -> str:
        return "a name or a path"


@dataclass(frozen=True)
class Choice(Parameter):
    """One of ``options``, in any letter case."""

    options: Sequence[Any]

    def convert(self, value: Any) -> Any:
        options = list(self.options)
        if all(isinstance(option, int | float) for option in options):
            return options[options.index(float(value))]
        spellings = [str(option).casefold() for option in options]
        return options[spellings.index(str(value).strip().casefold())]

    def __str__(self) -> str:
        return f"one of {', '.join(map(str, self.options))}"


@dataclass(frozen=True)
class ListOf(Parameter):
    """One or more values of the kind ``item``, as a list or as text such as ``"[10, 20]"``."""

    item: Parameter

    def convert(self, value: Any) -> list[Any]:
        if isinstance(value, str):
            value = [part.strip(" '\"") for part in value.strip(" []").split(",") if part.strip()]
        values = list(value) if isinstance(value, list | tuple) else [value]
        if not values and self.default:
            raise ValueError
        return [self.item.convert(one) for one in values]

    def __str__(self) -> str:
        return f"a list, each item {self.item}"
