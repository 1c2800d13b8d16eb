"""The kinds of option. An instance declares one option: how it is spelt, explained and checked."""

import re
from typing import Any, Literal, TypeVar, get_type_hints

from msgspec import Struct

from ttft_tui.core.errors import UsageError, choose
from ttft_tui.core.text import well_formed
from ttft_tui.core.units import parse_duration

T = TypeVar("T")
MULTIPLIERS = {"k": 1000, "m": 1_000_000}


def listed(value: T | list[T] | None) -> list[T]:
    """The values of something that may be unset, given once, or given as a list."""
    if value is None:
        return []
    if isinstance(value, list | tuple):
        return list(value)
    return [value]


def words_in(value: object) -> list[str]:
    """The distinct words, in lower case, of a value such as "a,b" or ["a", "b,c"]."""
    words = [word.strip().lower() for item in listed(value) for word in str(item).split(",")]
    return list(dict.fromkeys(word for word in words if word))


class Option(Struct, frozen=True, kw_only=True):
    """What every kind has.

    `default` is written as a user would write it, and "{default}" in `help` stands for it.
    `setting` names the field of `Settings` that gets the checked value.
    `in_watch` says whether a watch takes the flag, and also its value from a config file's [defaults].
    `title` names its field in the app, whose palette `also` finds it by those words.
    """

    spelling: str
    placeholder: str = ""
    help: str
    section: str
    default: str | float | None = None
    setting: str | None = None
    in_watch: Literal["no", "flag", "flag_and_config"] = "no"
    title: str = ""
    also: str = ""

    @property
    def flag(self) -> str:
        """The spelling that messages use."""
        return self.spelling.split()[-1]

    @property
    def description(self) -> str:
        return self.help.replace("{default}", str(self.default))

    def read(self, value: object) -> object:
        """The value or else the default, in the form that `Settings` holds. A bad one is a `UsageError`."""
        if self._is_blank(value):
            value = self.default
        return None if value is None else self._checked(value)

    def as_settings(self, value: object) -> dict[str, object]:
        """The fields of `Settings` that this value sets."""
        checked = self.read(value)
        if self.setting is None or checked is None:
            return {}
        return {self.setting: checked}

    def as_text(self, value: object) -> str:
        """As a field of a form holds it."""
        return ",".join(f"{item:g}" if isinstance(item, float) else str(item) for item in listed(value))

    def from_text(self, text: str) -> object:
        """The reverse of `as_text`, for a text that is not blank."""
        return text.strip()

    def as_words(self, value: object) -> list[str]:
        """As a command line has it."""
        return [self.flag, self.as_text(value)]

    def _is_blank(self, value: object) -> bool:
        return value is None or value == ""

    def _checked(self, value: Any) -> object:
        return value


class Text(Option, frozen=True, kw_only=True):
    """Checked by the code that uses it. The shell offers the `suggestions`."""

    repeats: bool = False
    suggestions: tuple[str, ...] = ()

    def as_text(self, value: object) -> str:
        return "\n".join(map(str, listed(value)))

    def from_text(self, text: str) -> object:
        if self.repeats:
            return [line.strip() for line in text.splitlines() if line.strip()]
        return text.strip()

    def as_words(self, value: object) -> list[str]:
        return [word for item in listed(value) for word in (self.flag, str(item))]


class File(Option, frozen=True, kw_only=True):
    """A file to read. In a config file, a relative path starts at that file."""


class Switch(Option, frozen=True, kw_only=True):
    """On or off. A spelling such as "--serial/--together" names both."""

    @property
    def choices(self) -> tuple[str, ...]:
        return "yes", "no"

    def as_text(self, value: object) -> str:
        if value is None:
            return ""
        return "yes" if value else "no"

    def from_text(self, text: str) -> bool:
        return text == "yes"

    def as_words(self, value: object) -> list[str]:
        on, _, off = self.spelling.partition("/")
        return [on if value else off]


class Number(Option, frozen=True, kw_only=True):
    low: float
    high: float

    def from_text(self, text: str) -> float:
        try:
            return float(text.strip().removeprefix("$"))
        except ValueError:
            raise UsageError(f"{self.flag} takes a number, such as {self.default}.") from None

    def _checked(self, value: float) -> float:
        self._check_range(value)
        return float(value)

    def _check_range(self, value: float) -> None:
        in_range = self.low <= value <= self.high  # false for NaN too
        if not in_range:
            raise UsageError(f"{self.flag} cannot be {value}. Give a number from {self.low} to {self.high:,}.")


class Count(Number, frozen=True, kw_only=True):
    """A whole number."""

    def from_text(self, text: str) -> int:
        try:
            return int(text)
        except ValueError:
            raise UsageError(f"{self.flag} takes a whole number from {self.low} to {self.high:,}.") from None

    def _checked(self, value: float) -> int:
        self._check_range(value)
        return int(value)


class Duration(Option, frozen=True, kw_only=True):
    """Written like 500ms, and read as nanoseconds."""

    def _checked(self, value: str) -> int:
        return positive_duration(value, self.flag)


class DurationRange(Option, frozen=True, kw_only=True):
    """A duration, which may be 0, or a range such as 2s..8s. The top of a range goes to `top_setting`."""

    top_setting: str

    def as_settings(self, value: object) -> dict[str, object]:
        text = str(self.default if self._is_blank(value) else value)
        has_a_dash_within = "-" in text[1:]
        if has_a_dash_within:
            raise UsageError(f"{self.flag} {text} is not a duration or a range. Write it like 2s or 2s..8s.")
        low_text, dots, high_text = text.partition("..")
        low_ns = parse_duration(low_text, self.flag)
        high_ns = parse_duration(high_text, self.flag) if dots else low_ns
        if high_ns < low_ns:
            raise UsageError(f"{self.flag} {text} ends before it starts. Write it like 2s..8s.")
        top_ns = high_ns if high_ns > low_ns else None
        return {str(self.setting): low_ns, self.top_setting: top_ns}


def positive_duration(text: str, flag: str) -> int:
    duration_ns = parse_duration(text, flag)
    if duration_ns == 0:
        raise UsageError(f"{flag} must be longer than 0. Write it like 2s.")
    return duration_ns


class Pattern(Option, frozen=True, kw_only=True):
    def _checked(self, value: str) -> str:
        return checked_pattern(value, self.flag)


def checked_pattern(text: str, where: str) -> str:
    pattern = well_formed(text)
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        mend = "Put a backslash before a mark that should match itself."
        raise UsageError(f"{where} is not a regular expression ({error}). {mend}") from None
    return pattern


class Choice(Option, frozen=True, kw_only=True):
    choices: tuple[str, ...]

    def _checked(self, value: str) -> str:
        return choose(self.flag, value.lower(), self.choices)


class _CommaList(Option, frozen=True, kw_only=True):
    def _is_blank(self, value: object) -> bool:
        return not words_in(value)


class Choices(_CommaList, frozen=True, kw_only=True):
    """Several of the choices, separated by commas. Messages call one of them a `noun`."""

    choices: tuple[str, ...]
    noun: str

    def _checked(self, value: object) -> list[str]:
        return [choose(f"{self.flag} {self.noun}", word, self.choices) for word in words_in(value)]


class Counts(_CommaList, frozen=True, kw_only=True):
    """Whole numbers above 0, separated by commas, such as 500,10k. The placeholder is the example in messages."""

    def _checked(self, value: object) -> list[int]:
        counts = []
        for word in words_in(value):
            count = _parse_count(word)
            if count is None or count == 0:
                mend = f"Write it like {self.placeholder}."
                raise UsageError(f"{self.flag}: '{word}' is not a whole number above 0. {mend}")
            counts.append(count)
        return list(dict.fromkeys(counts))


class Rates(_CommaList, frozen=True, kw_only=True):
    """Numbers, separated by commas. The first goes to `setting`, and all to `list_setting` if there are several."""

    low: float
    high: float
    list_setting: str

    def _checked(self, value: object) -> list[float]:
        rates = []
        for word in words_in(value):
            rate = _parse_number(word)
            if rate is None or not self.low <= rate <= self.high:
                raise UsageError(f"{self.flag} cannot be {word}. Give a number from {self.low} to {self.high:,}.")
            rates.append(rate)
        return list(dict.fromkeys(rates))

    def as_settings(self, value: object) -> dict[str, object]:
        if self._is_blank(value):
            return {}
        rates = self._checked(value)
        return {str(self.setting): rates[0], self.list_setting: rates if len(rates) > 1 else []}


def _parse_number(word: str) -> float | None:
    try:
        return float(word)
    except ValueError:
        return None


def _parse_count(word: str) -> int | None:
    if re.fullmatch(r"\d{1,12}", word):
        return int(word)
    if shortened := re.fullmatch(r"(\d{1,9}(?:\.\d{1,3})?)([km])", word):
        number, suffix = shortened.groups()
        return round(float(number) * MULTIPLIERS[suffix])
    return None


def declared_in(struct: type[Struct]) -> dict[str, Option]:
    """The option of each field that is written `name: Annotated[TYPE, OPTION]`, by name and in order."""
    declared = {}
    for name, annotation in get_type_hints(struct, include_extras=True).items():
        for option in getattr(annotation, "__metadata__", ()):
            declared[name] = option
    return declared
