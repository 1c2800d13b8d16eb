"""Keeps the keys that commands print fresh. A command runs on a thread of its own, and once for all who need it."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor

from ttft_tui.config import key_commands
from ttft_tui.core import events, secrets
from ttft_tui.core.clock import Clock
from ttft_tui.core.issued_key import IssuedKey, KeyCommand, KeyCommandError, KeySource, header_value
from ttft_tui.core.plan import Endpoint
from ttft_tui.core.units import SECOND

# The wait before each further try of a command that failed. One that took long to fail is not tried again.
WAITS_S = (1, 3)
TRYING_NS = 10 * SECOND
# Between early renewals that fail, while the old key is still good.
EARLY_RETRY_NS = 30 * SECOND
# When running the command does not mend a refusal, the next run waits: twice as long each time, between these.
SHORTEST_HOLD_NS = SECOND
LONGEST_HOLD_NS = 300 * SECOND
# A watch sees thousands of keys, and each costs time to hide. A server echoes the one that it was just sent.
KEYS_HIDDEN = 50

Fetch = Callable[[KeySource], Awaitable[IssuedKey]]


async def run_command(source: KeySource) -> IssuedKey:
    """Not on the loop's own threads, which a command that hangs would take from DNS."""
    pool = ThreadPoolExecutor(max_workers=1)
    running = pool.submit(key_commands.run, source.command, source.environment)
    pool.shutdown(wait=False)
    return await asyncio.wrap_future(running)


class Keeper:
    """One command's key. Each new one is written into the headers and secrets of every endpoint that uses it."""

    def __init__(self, source: KeySource, fetch: Fetch, clock: Clock, emit: Callable[[events.Event], None]) -> None:
        self.key = source.key
        self._latest_keys = deque([source.key.text], maxlen=KEYS_HIDDEN)
        self._served: list[tuple[Endpoint, list[str]]] = []  # each with the secrets that it came with
        self._source = source
        self._fetch = fetch
        self._clock = clock
        self._emit = emit
        self._renewal: asyncio.Task[KeyCommandError | None] | None = None
        self._no_early_renewal_until_ns = 0
        self._hold_ns = 0
        self._held_until_ns = 0
        self._said: set[str] = set()

    def serve(self, endpoint: Endpoint) -> None:
        self._served.append((endpoint, list(endpoint.secrets)))
        self._hand_out()

    @property
    def is_stale(self) -> bool:
        return self._has_passed(self.key.stale_at)

    def renew_if_due(self) -> None:
        """Returns at once, as the old key is still good."""
        if self._has_passed(self.key.renew_at) and self._clock.now_ns() >= self._no_early_renewal_until_ns:
            self._start_renewal()

    async def renew(self) -> None:
        """Raises KeyCommandError."""
        # Shielded, as other requests may be waiting for the same run.
        if error := await asyncio.shield(self._start_renewal()):
            raise KeyCommandError(f"The key could not be renewed: {error}")

    async def replace(self, refused: IssuedKey) -> bool:
        """Whether there is another key to try. Raises KeyCommandError if the refusal is this machine's fault."""
        is_held = self._clock.now_ns() < self._held_until_ns
        if self.key.text == refused.text and not is_held:
            await self.renew()
        if self.key.text != refused.text:
            self._say_once(f"A key was refused, so {self._name} gave another, and the request was sent again.")
            return True
        self.note_refusal()
        return False

    def note_refusal(self) -> None:
        """The best key that there is was refused. Raises KeyCommandError if that is because it has expired."""
        now_ns = self._clock.now_ns()
        if now_ns >= self._held_until_ns:
            self._hold_ns = min(max(2 * self._hold_ns, SHORTEST_HOLD_NS), LONGEST_HOLD_NS)
            self._held_until_ns = now_ns + self._hold_ns
        if self._has_passed(self.key.expires_at):
            raise KeyCommandError(f"{self._name} prints a token that has expired. Sign in again.")

    def note_acceptance(self) -> None:
        self._hold_ns = 0
        self._held_until_ns = 0

    @property
    def _name(self) -> str:
        return f"key_command ({self._source.command.program})"

    def _has_passed(self, at: int | None) -> bool:
        """By the date, as a token's life also runs out while this machine sleeps."""
        return at is not None and self._clock.unix_ns() >= at

    def _start_renewal(self) -> "asyncio.Task[KeyCommandError | None]":
        if self._renewal is None or self._renewal.done():
            self._renewal = asyncio.create_task(self._try_to_renew())
        return self._renewal

    async def _try_to_renew(self) -> KeyCommandError | None:
        try:
            self.key = await self._fetch_with_retries()
        except KeyCommandError as error:
            self._no_early_renewal_until_ns = self._clock.now_ns() + EARLY_RETRY_NS
            is_early = self._has_passed(self.key.renew_at) and not self.is_stale
            if is_early:
                self._say_once(f"The key will soon expire, and {error}")
            return error
        if self.key.text not in self._latest_keys:
            self._latest_keys.append(self.key.text)
        self._hand_out()
        return None

    async def _fetch_with_retries(self) -> IssuedKey:
        until_ns = self._clock.now_ns() + TRYING_NS
        for wait_s in WAITS_S:
            try:
                return await self._fetch(self._source)
            except KeyCommandError:
                if self._clock.now_ns() >= until_ns:
                    raise
            await asyncio.sleep(wait_s)
        return await self._fetch(self._source)

    def _hand_out(self) -> None:
        """In place, so that channels keep their connections, and open requests hide the new key too."""
        for endpoint, own_secrets in self._served:
            assert endpoint.key_source
            header = endpoint.key_source.header
            endpoint.headers[header] = header_value(header, self.key.text)
            endpoint.secrets[:] = secrets.spellings([*own_secrets, *self._latest_keys])

    def _say_once(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self._emit(events.Noticed(text))


class Keepers:
    """A keeper for each command of a run."""

    def __init__(self, fetch: Fetch, clock: Clock, emit: Callable[[events.Event], None]) -> None:
        self._fetch = fetch
        self._clock = clock
        self._emit = emit
        self._by_command: dict[KeyCommand, Keeper] = {}

    def of(self, endpoint: Endpoint) -> Keeper | None:
        """None if the endpoint's key comes from no command."""
        source = endpoint.key_source
        if source is None:
            return None
        if source.command not in self._by_command:
            self._by_command[source.command] = Keeper(source, self._fetch, self._clock, self._emit)
        keeper = self._by_command[source.command]
        keeper.serve(endpoint)
        return keeper
