"""The draft of a run. It becomes targets and options, so it starts just as its command would."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from msgspec import structs

from ttft_tui.config import grammar
from ttft_tui.config.load import Loaded
from ttft_tui.config.schema import Config, TargetEntry
from ttft_tui.config.shaping import MAY_CARRY_A_KEY, PER_TARGET
from ttft_tui.core.errors import UsageError
from ttft_tui.core.option_kinds import Text, listed
from ttft_tui.core.options import OPTIONS, Options, Settings
from ttft_tui.core.secrets import HIDDEN, scrub
from ttft_tui.core.text import well_formed
from ttft_tui.core.units import MS, SECOND
from ttft_tui.planning import capacity, probes
from ttft_tui.planning.drafts.kinds import FIELDS, KINDS, OF_CONVERSATIONS, OF_LENGTHS, OF_PROMPTS
from ttft_tui.planning.drafts.models import Model, labelled, read_back, written
from ttft_tui.planning.settings import check_option, with_defaults
from ttft_tui.planning.setup import Setup, prepare

# A blank one of these overrules a config file's default.
BLANKABLE = ("system", "prompts", "conversations", "lengths", "concurrency", "rate", "expect", "cluster", "baseline")


def _kind_of(setup: Setup) -> str:
    settings = setup.settings
    if settings.is_watch:
        return "watch"
    if settings.is_search:
        return "capacity"
    if setup.is_rerun:
        return "rerun"
    if settings.is_load:
        return "load"
    if settings.has_conversations:
        return "conversation"
    return "lengths" if settings.lengths else "race"


def written_interval(settings: Settings) -> str:
    """A watch's `--every`, as a user would type it. It has all its digits, as it is parsed again."""
    assert settings.every_ns is not None
    if settings.every_ns < SECOND:
        return f"{settings.every_ns / MS:.15g}ms"
    return f"{settings.every_ns / SECOND:.15g}s"


def _values_of(setup: Setup) -> dict[str, Any]:
    """Those that shape targets are left out, as the entries hold them."""
    settings = setup.settings
    values = {name: value for name, value in structs.asdict(setup.options).items() if name not in PER_TARGET}
    values["tag"] = list(dict.fromkeys(listed(setup.options.tag)))
    if settings.is_watch:
        values = {name: value for name, value in values.items() if value != getattr(probes.PROBE, name)}
        values["every"] = written_interval(settings)
    if settings.is_search:
        values |= {"up_to": settings.up_to, "concurrency": None}
    return values | {"only": setup.only}


@dataclass(frozen=True)
class Draft:
    """`given` are the values that it started from, and what is `typed` goes over them. Secrets are never shown."""

    config: Config
    kind: str = "race"
    models: tuple[Model, ...] = ()
    given: Mapping[str, Any] = field(default_factory=dict)
    typed: Mapping[str, str] = field(default_factory=dict)
    recording: str | None = None
    secrets: tuple[str, ...] = ()

    @classmethod
    def of(cls, setup: Setup, entries: Mapping[str, TargetEntry], config: Config) -> "Draft":
        draft = cls(config, _kind_of(setup), given=_values_of(setup), recording=setup.recording)
        return replace(draft, secrets=tuple(setup.secrets)).with_entries(entries)

    def with_entries(self, entries: Mapping[str, TargetEntry]) -> "Draft":
        """What all the models share is given once."""
        models, shaping = read_back(entries, self.config)
        names = list(dict.fromkeys(model.name for model in models))
        given = dict(self.given)
        for option, lines in shaping.items():
            values = {grammar.split_label(line, names, option)[1] for line in lines}
            is_shared = len(values) == 1 and len(lines) == len(names) and option not in MAY_CARRY_A_KEY
            given[option] = list(values) if is_shared else lines
        levels = {model.reasoning for model in models}
        if len(levels) == 1:
            given["reasoning"] = [level for level in levels if level]
            models = [model._replace(reasoning="") for model in models]
        return replace(self, models=tuple(models), given=given)

    # Changing it

    @property
    def kinds(self) -> list[str]:
        return [name for name in KINDS if name != "rerun" or self.recording]

    @property
    def fields(self) -> tuple[str, ...]:
        fields = KINDS[self.kind].fields
        if self.kind == "capacity" and self.recording:
            return tuple(name for name in fields if name not in (*OF_PROMPTS, *OF_LENGTHS, *OF_CONVERSATIONS, "column"))
        return fields

    def with_kind(self, name: str) -> "Draft":
        kind = KINDS[name]
        needs_preset = kind.preset and not any(self.text_of(lead) for lead in kind.leads)
        draft = self._without_preset()
        if needs_preset:
            draft = draft.with_text(kind.leads[0], kind.preset)
        return replace(draft, kind=name)

    def _without_preset(self) -> "Draft":
        kind = KINDS[self.kind]
        is_untouched = kind.preset and self.typed.get(kind.leads[0]) == kind.preset
        if not is_untouched:
            return self
        lead = kind.leads[0]
        return self.with_text(lead, self._given_text(lead))

    def with_text(self, name: str, text: str) -> "Draft":
        typed = {**self.typed, name: well_formed(text)}
        if text == self._given_text(name):
            del typed[name]
        return replace(self, typed=typed)

    def with_models(self, models: list[Model]) -> "Draft":
        return replace(self, models=tuple(models))

    def models_with(self, targets: list[str], in_place_of_simulated: bool) -> list[Model]:
        """Its models, and these under names that are free."""
        models = list(self.models)
        if in_place_of_simulated:
            models = [model for model in models if not self._is_simulated(model)]
        for text in targets:
            label, _ = grammar.parse(text, self.config)
            name = grammar.unique(label, [model.name for model in models])
            models.append(Model(name, text.removeprefix(f"{label}=")))
        return models

    def _is_simulated(self, model: Model) -> bool:
        _, entry = grammar.parse(model.target, self.config)
        return entry.provider == "sim"

    def _given_text(self, name: str) -> str:
        return scrub(FIELDS[name].as_text(self.given.get(name)), self.secrets)

    def text_of(self, name: str) -> str:
        return self.typed[name] if name in self.typed else self._given_text(name)

    # Reading it

    def value_of(self, name: str) -> Any:
        """None if it is blank. A line that was left as it was shown gets its secret back."""
        if name not in self.typed:
            value = self.given.get(name)
            return None if value in ([], "") else value
        if not self.typed[name].strip():
            return None
        option = FIELDS[name]
        value = option.from_text(self.typed[name])
        if isinstance(option, Text) and option.repeats:
            whole = {scrub(line, self.secrets): line for line in listed(self.given.get(name))}
            value = [whole.get(str(line), line) for line in listed(value)]
        if self.secrets and HIDDEN in str(value):
            raise UsageError(
                f"{option.flag} has {HIDDEN} in place of a key. Write ${{NAME}} to read it from a variable."
            )
        return value

    def check(self, name: str) -> None:
        """Refuses what is bad whatever the other fields hold. It reads no file."""
        value = self.value_of(name)
        if value is None:
            return
        needs_others = name in ("column", "history", "concurrency")
        if name in OPTIONS and not needs_others:
            check_option(name, value, self.config)
        else:
            FIELDS[name].read(value)

    @property
    def labels(self) -> dict[str, Model]:
        return labelled(self.models, self.config)

    @property
    def targets(self) -> list[str]:
        return [written(label, model, self.config) for label, model in self.labels.items()]

    def _by_label(self, name: str, lines: list[str]) -> list[str]:
        """A line for one model goes to its copies too. One for a model that was taken out goes nowhere."""
        labels = self.labels
        known = [*labels, *(model.name for model in self.models)]
        found = []
        for line in lines:
            was_given_for_a_model = line in listed(self.given.get(name)) and grammar.LABEL.match(line)
            if was_given_for_a_model:
                given_label, _, _ = line.partition("=")
                known.append(given_label)
            owner, value = grammar.split_label(line, known, FIELDS[name].flag)
            if owner:
                found += [f"{label}={value}" for label, model in labels.items() if owner in (label, model.name)]
            else:
                found.append(line)
        return found

    @property
    def values(self) -> dict[str, Any]:
        """Those of the flags that its command needs."""
        values = {name: self.value_of(name) for name in self.fields}
        levels = [f"{label}={model.reasoning}" for label, model in self.labels.items() if model.reasoning]
        for name in set(PER_TARGET).intersection(values):
            values[name] = self._by_label(name, listed(values[name])) or None
        values["reasoning"] = [*listed(values["reasoning"]), *levels] or None
        return self._against_defaults() | {name: value for name, value in values.items() if value is not None}

    def _against_defaults(self) -> dict[str, str]:
        """Blanks for what the config would set, and the form does not show."""
        defaults = self.config.defaults
        if defaults is None or self.kind == "rerun" or self.recording:
            return {}
        kind = KINDS[self.kind]
        of_command = tuple(OPTIONS) if kind.command == "run" else kind.fields
        blanks = {name: "" for name in BLANKABLE if name in of_command and getattr(defaults, name)}
        has_turns = any(name in self.fields and self.value_of(name) for name in ("turns", "conversations"))
        if has_turns:
            return {name: "" for name in blanks if name not in (*OF_PROMPTS, "lengths")}
        if defaults.turns and "prompts" in of_command:  # naming what to send overrules the config's turns
            blanks["prompts"] = ""
        return blanks

    def set_up(self, strict: bool) -> Setup:
        """It reads files. If `strict`, it also gets the keys."""
        if not self.models:
            raise UsageError("There is no model to send to. Add one.")
        values = self.values
        options = Options(**{name: value for name, value in values.items() if name in OPTIONS})
        loaded = Loaded(self.config)
        defaults = self.config.defaults
        if self.kind == "capacity":
            return capacity.prepare(self.targets, options, loaded, values.get("up_to"), self.recording, strict)
        if self.kind == "rerun":
            return self._rerun(options, values.get("only"), strict)
        if self.kind == "watch":
            options = with_defaults(options, probes.inherited(defaults), probes.PROBE)
            every_ns = probes.parse_every(values.get("every", probes.USUAL_EVERY))
            return probes.as_watch(prepare(self.targets, options, loaded, strict=strict), every_ns)
        return prepare(self.targets, with_defaults(options, defaults), loaded, strict=strict)

    def _rerun(self, options: Options, only: str | None, strict: bool) -> Setup:
        from ttft_tui.planning import rerun  # these load polars
        from ttft_tui.recording import library

        parts = library.open_all([str(self.recording)])
        return rerun.prepare(parts, self.targets, options, Loaded(self.config), check=False, strict=strict, only=only)
