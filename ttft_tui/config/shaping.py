"""The flags that change how targets are asked, each for one target or for all."""

from typing import Any
from urllib.parse import urlsplit

from msgspec.structs import replace

from ttft_tui.config import grammar
from ttft_tui.config.endpoints import base_url
from ttft_tui.config.schema import Config, TargetEntry, listed
from ttft_tui.core import jsontext
from ttft_tui.core.errors import UsageError
from ttft_tui.core.jsontext import merge
from ttft_tui.core.options import Options
from ttft_tui.core.text import well_formed


def _changes(option: str, value: str, entry: TargetEntry) -> dict[str, Any]:
    if option == "header":
        name, colon, text = value.partition(":")
        if not colon:
            raise UsageError("--header needs a name, a colon and a value, as in 'X-Team: search'.")
        return {"headers": entry.headers | {name.strip(): text}}
    if option == "body":
        try:
            body = jsontext.loads(value)
        except ValueError as error:
            cause = getattr(error, "msg", error)
            raise UsageError(f"""--body is not valid JSON ({cause}). Write it like '{{"top_p": 0.5}}'.""") from None
        if not isinstance(body, dict):
            raise UsageError("""--body must be a JSON object, like '{"top_p": 0.5}'.""")
        return {"body": merge(entry.body, jsontext.map_text(body, well_formed), keep_nulls=True)}
    return {option: value}


def shape(entries: dict[str, TargetEntry], options: Options, config: Config) -> dict[str, TargetEntry]:
    """Applies the flags that take a `LABEL=` prefix. One with a label beats one without."""
    shaped = dict(entries)
    urls = [urlsplit(base_url(label, e, config.providers[e.provider])) for label, e in entries.items()]
    hosts = {(url.scheme, url.hostname, url.port) for url in urls}
    for option in ("reasoning", "body", "header", "key_env", "tokenizer"):
        flag = "--" + option.replace("_", "-")
        values = [grammar.split_label(value, entries, flag) for value in listed(getattr(options, option))]
        for label, value in sorted(values, key=lambda pair: pair[0] is not None):
            if label is None and option in ("header", "key_env") and len(hosts) > 1:
                example = f"{next(iter(entries))}={'NAME' if option == 'key_env' else 'K: V'}"
                raise UsageError(f"{flag} would go to {len(hosts)} hosts. Say which target: {flag} '{example}'.")
            for name in [label] if label else entries:
                shaped[name] = replace(shaped[name], **_changes(option, value, shaped[name]))
    return shaped
