"""The words after the time in a default name, which say what was run.

A name is printed, pasted and put in the titles of reports. So it takes only plain words from a label or a model.
"""

import re
from collections.abc import Sequence
from urllib.parse import urlsplit

from ttft_tui.core.record import RunInfo, Target
from ttft_tui.recording.kinds import kind_of

# With two such words, the longest name is still one that `--name` would take.
LONGEST_WORD = 25
MOST_NAMED = 2
_WEIGHTS_ENDING = re.compile(r"\.(gguf|bin|safetensors)$")
# An IP address, a domain, or a port. The dot of a version, as in llama-3.1, has a digit beside it.
_LIKE_AN_ADDRESS = re.compile(r"\d+([.-]\d+){3}|[a-z]\.[a-z]|\.[a-z]{2,}$|:\d{2,5}$|localhost|@")
# No model's name runs on for so long without a break.
_LIKE_A_KEY = re.compile(r"[a-z0-9]{16}")
_NOT_PLAIN = re.compile(r"[^a-z0-9.]+")


def _hosts(info: RunInfo) -> set[str]:
    """This machine, the targets' and their proxies, each also without its domain."""
    urls = [url for target in info.targets for url in (target.url, target.proxy) if url]
    hosts = [info.environment.get("host"), *(urlsplit(url).hostname for url in urls)]
    whole = {host.lower() for host in hosts if host}
    first_parts = {host.partition(".")[0] for host in whole}
    return whole | {part for part in first_parts if not part.isdigit()}


def _plain(text: str) -> str:
    return _NOT_PLAIN.sub("-", text).strip("-.")


def _word(text: str, hosts: set[str], secrets: Sequence[str]) -> str:
    """It is empty if the text may give something away."""
    if any(secret in text for secret in secrets):
        return ""
    without_folders = re.split(r"[/\\]", text.lower().rstrip("/\\"))[-1]
    bare = _WEIGHTS_ENDING.sub("", without_folders)
    word = _plain(bare)
    names_a_host = any(f"-{_plain(host)}-" in f"-{word}-" for host in hosts)
    if names_a_host or _LIKE_AN_ADDRESS.search(bare) or _LIKE_A_KEY.search(bare):
        return ""
    return word[:LONGEST_WORD].strip("-.")


def _who(targets: list[Target], hosts: set[str], secrets: Sequence[str]) -> str:
    words = [_word(target.label, hosts, secrets) or _word(target.model, hosts, secrets) for target in targets]
    named = [word for word in words if word]
    all_have_names = len(named) == len(targets)
    if all_have_names and len(named) <= MOST_NAMED:
        return "-vs-".join(named)
    return f"{named[0]}-and-{len(targets) - 1}-more" if named else ""


def what_was_run(info: RunInfo, command: str = "", secrets: Sequence[str] = ()) -> str:
    """As in `gpt-5-vs-llama-3` or `capacity-llama-3`. A race is the usual thing, so that goes without saying."""
    kind = command or kind_of(info)
    measured = [target for target in info.targets if not target.original]
    who = _who(measured, _hosts(info), secrets)
    words = [who] if kind == "race" and who else [kind, who]
    if any(target.simulated for target in measured):
        words.append("simulated")
    return "-".join(word for word in words if word)
