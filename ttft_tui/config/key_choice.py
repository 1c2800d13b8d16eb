"""Which variable or command gives a target's key, and whether that key may go to the target's address."""

import os
from typing import NamedTuple

from ttft_tui.config import addresses, api_keys, load
from ttft_tui.config.schema import Provider, TargetEntry
from ttft_tui.core.errors import UsageError
from ttft_tui.core.issued_key import KeyCommand
from ttft_tui.core.option_kinds import listed
from ttft_tui.wire.protocols import PROTOCOLS


class KeyChoice(NamedTuple):
    """`variable` should hold the key, set or not. A token goes as a bearer, whichever header a key would take."""

    variable: str | None
    is_token: bool = False
    notices: tuple[str, ...] = ()


def variables(provider: Provider) -> list[str]:
    return [*listed(provider.key_env), *listed(provider.token_env)]


def header_of(provider: Provider) -> str:
    """The one that carries its key, in lower case."""
    return (provider.key_header or PROTOCOLS[provider.protocol].key_header).lower()


def first_set(provider: Provider) -> str | None:
    """Any variable in the environment beats any in ./.env."""
    names = variables(provider)
    exported = [name for name in names if os.environ.get(name, "").strip()]
    for name in exported or names:
        if api_keys.find(name):
            return name
    return None


def _rivals(chosen: str, provider: Provider) -> list[str]:
    """A notice for each other exported variable that holds a different key."""
    notices = []
    for name in variables(provider):
        exported = os.environ.get(name, "").strip()
        if exported and exported != api_keys.find(chosen):
            notices.append(f"Both {chosen} and {name} are set. Using {chosen}.")
    return notices


def _dotenv_points_elsewhere(provider: Provider, url: str) -> bool:
    """Only a vendor's variable counts. With one of their own, the user has said themselves where the key may go."""
    if provider.url_env not in load.vendor_url_variables():
        return False
    written = api_keys.in_dotenv(provider.url_env)
    if not written:
        return False
    return not addresses.same_origin(addresses.read_url(written, provider), url)


def _comes_from_dotenv(variable: str) -> bool:
    written = api_keys.in_dotenv(variable)
    return written is not None and written == api_keys.find(variable)


def _against_dotenv(label: str, choice: KeyChoice, provider: Provider) -> KeyChoice:
    """./.env cannot set an address, as a cloned one could steal keys. But a key beside one is for that address."""
    mend = f"Export {provider.url_env} to use that address."
    variable = choice.variable
    if variable is None or variable not in variables(provider) or not _comes_from_dotenv(variable):
        ignored = f"Ignoring {provider.url_env} in ./.env, which supplies only keys. {mend}"
        return choice._replace(notices=(*choice.notices, ignored))
    refusal = f"{variable} is not sent: ./.env has it beside {provider.url_env}, but supplies only keys. {mend}"
    if provider.key_optional:
        return KeyChoice(None, notices=(refusal,))
    raise UsageError(f"Target '{label}': {refusal}")


def _usual_key(provider: Provider) -> KeyChoice:
    if found := first_set(provider):
        return KeyChoice(found, is_token=found == provider.token_env, notices=tuple(_rivals(found, provider)))
    wanted = variables(provider)
    if wanted and not provider.key_optional:
        return KeyChoice(wanted[0])
    return KeyChoice(None)


def command_for(entry: TargetEntry, provider: Provider) -> KeyCommand | None:
    """A key that is given for the target, in a variable or a header, beats any command."""
    key_headers = ("authorization", header_of(provider))
    has_key_in_header = any(name.lower() in key_headers for name in entry.headers)
    if entry.key_env or has_key_in_header:
        return None
    if entry.key_command:
        return entry.key_command
    return None if entry.url else provider.key_command


def choose_key(label: str, entry: TargetEntry, provider: Provider, url: str) -> KeyChoice:
    if entry.url:  # a provider's key goes only to its own host
        return KeyChoice(entry.key_env)
    if not entry.key_env and (entry.key_command or provider.key_command):
        return KeyChoice(None)
    choice = KeyChoice(entry.key_env) if entry.key_env else _usual_key(provider)
    if _dotenv_points_elsewhere(provider, url):
        return _against_dotenv(label, choice, provider)
    return choice
