"""The flags that change how targets are asked, each for one target or for all."""

from msgspec.structs import replace

from ttft_tui.config import addresses, grammar
from ttft_tui.config.model_rules import provider_for
from ttft_tui.config.schema import Config, TargetEntry
from ttft_tui.core import jsontext
from ttft_tui.core.errors import UsageError
from ttft_tui.core.jsontext import Json, merge
from ttft_tui.core.option_kinds import listed
from ttft_tui.core.options import OPTIONS, Options
from ttft_tui.core.text import well_formed

# The options whose values may start with `LABEL=`.
PER_TARGET = ("reasoning", "body", "header", "key_env", "tokenizer")
# These may carry a key, which must not go to several hosts unasked. Each has an example for the message.
MAY_CARRY_A_KEY = {"header": "K: V", "key_env": "NAME"}


def _parse_header(text: str) -> dict[str, str]:
    name, colon, value = text.partition(":")
    if not colon:
        raise UsageError("--header needs a name, a colon and a value, as in 'X-Team: search'.")
    return {name.strip(): value}


def _parse_body(text: str) -> Json:
    example = """'{"top_p": 0.5}'"""
    try:
        body = jsontext.loads(text)
    except ValueError as error:
        cause = getattr(error, "msg", error)
        raise UsageError(f"--body is not valid JSON ({cause}). Write it like {example}.") from None
    if not isinstance(body, dict):
        raise UsageError(f"--body must be a JSON object, like {example}.")
    return jsontext.as_object(jsontext.map_text(body, well_formed))


def _changed(entry: TargetEntry, option: str, value: str) -> TargetEntry:
    if option == "header":
        return replace(entry, headers=entry.headers | _parse_header(value))
    if option == "body":
        return replace(entry, body=merge(entry.body, _parse_body(value), keep_nulls=True))
    return replace(entry, **{option: value})


def _count_hosts(entries: dict[str, TargetEntry], config: Config) -> int:
    hosts = set()
    for label, entry in entries.items():
        address = addresses.locate(label, entry, provider_for(entry, config))
        hosts.add(addresses.origin(address.request))
    return len(hosts)


def shape(entries: dict[str, TargetEntry], options: Options, config: Config) -> dict[str, TargetEntry]:
    """Applies the flags that take a `LABEL=` prefix. One with a label beats one without."""
    shaped = dict(entries)
    labels = list(entries)
    hosts = _count_hosts(entries, config)
    for option in PER_TARGET:
        flag = OPTIONS[option].flag
        values = [grammar.split_label(value, labels, flag) for value in listed(getattr(options, option))]
        for_all = [value for label, value in values if label is None]
        for_one = [(label, value) for label, value in values if label is not None]
        if for_all and option in MAY_CARRY_A_KEY and hosts > 1:
            example = f"{labels[0]}={MAY_CARRY_A_KEY[option]}"
            raise UsageError(f"{flag} would go to {hosts} hosts. Say which target: {flag} '{example}'.")
        for value in for_all:
            shaped = {label: _changed(entry, option, value) for label, entry in shaped.items()}
        for label, value in for_one:
            shaped[label] = _changed(shaped[label], option, value)
    return shaped
