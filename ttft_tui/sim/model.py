"""One simulated model's queues and limits. It has no socket, and takes its time from the event loop."""

import asyncio
import contextlib
import random
import sys
from collections import deque
from collections.abc import AsyncIterator, Callable

from ttft_tui.core.plan import Prompt
from ttft_tui.core.units import SECOND
from ttft_tui.sim import profile
from ttft_tui.sim.prompt_cache import PromptCache
from ttft_tui.sim.script import Token
from ttft_tui.wire.messages import whole_text


class Model:
    """A request waits for a slot and for memory, has its prompt read, and then streams."""

    def __init__(self, name: str, seed: int | str) -> None:
        self.name = name
        self.profile = profile.parse(name)
        self.chance = random.Random(f"{seed}:{name}")
        self.running = 0
        self._memory_used = 0
        self._streaming = 0
        self._queue: deque[tuple[int, asyncio.Future[None]]] = deque()
        self._readers = asyncio.Semaphore(int(self.profile.readers) or sys.maxsize)
        self._accepted_s: deque[float] = deque()
        self._cache = PromptCache()

    @property
    def waiting(self) -> int:
        return sum(not admitted.cancelled() for _, admitted in self._queue)

    @property
    def memory_share(self) -> float:
        return self._memory_used / self.profile.memory if self.profile.memory else 0

    def cached_tokens(self, request: Prompt) -> int:
        """Tools come first, as they do in a chat template."""
        if not self.profile.cache:
            return 0
        tools = whole_text(Prompt([], request.fields))
        return self._cache.read_through(tools + whole_text(Prompt(request.messages)))

    def is_over_its_limit(self) -> bool:
        """A request that is not over it counts towards the limit for a second."""
        if not self.profile.limit:
            return False
        now_s = asyncio.get_running_loop().time()
        while self._accepted_s and self._accepted_s[0] <= now_s - 1:
            self._accepted_s.popleft()
        if len(self._accepted_s) >= self.profile.limit:
            return True
        self._accepted_s.append(now_s)
        return False

    def _has_room_for(self, tokens: int) -> bool:
        has_a_slot = not self.profile.slots or self.running < self.profile.slots
        has_memory = not self.profile.memory or self._memory_used + tokens <= self.profile.memory
        return has_a_slot and (has_memory or not self.running)

    def _admit(self) -> None:
        while self._queue:
            tokens, admitted = self._queue[0]
            if not admitted.cancelled():
                if not self._has_room_for(tokens):
                    return
                self.running += 1
                self._memory_used += tokens
                admitted.set_result(None)
            self._queue.popleft()

    @contextlib.asynccontextmanager
    async def _admitted(self, tokens: int) -> AsyncIterator[bool]:
        """Gives whether it had to queue."""
        admitted = asyncio.get_running_loop().create_future()
        self._queue.append((tokens, admitted))
        self._admit()
        has_queued = not admitted.done()
        try:
            await admitted
            yield has_queued
        finally:
            if not admitted.cancelled():
                self.running -= 1
                self._memory_used -= tokens
            self._admit()

    async def _read(self, wait_ns: float, start_s: float) -> float:
        """Returns when the first token is due."""
        loop = asyncio.get_running_loop()
        has_queued = self._readers.locked()
        async with self._readers:
            if has_queued:
                start_s = loop.time()
            due_s = start_s + wait_ns / SECOND
            await asyncio.sleep(due_s - loop.time())
        return due_s

    def _slowdown(self) -> float:
        """How many times as long a token takes while the streams share the model's throughput."""
        if not self.profile.throughput:
            return 1
        return max(1, self._streaming * self.profile.tps / self.profile.throughput)

    async def reply(
        self, prompt_tokens: int, wait_ns: float, tokens: list[Token], arrived_s: float, send: Callable[[Token], None]
    ) -> None:
        loop = asyncio.get_running_loop()
        async with self._admitted(prompt_tokens + len(tokens)) as has_queued:
            due_s = await self._read(wait_ns, loop.time() if has_queued else arrived_s)
            played_ns: float = 0
            self._streaming += 1
            try:
                for token in tokens:
                    due_s += (token.after_ns - played_ns) * self._slowdown() / SECOND
                    played_ns = token.after_ns
                    await asyncio.sleep(due_s - loop.time())
                    send(token)
            finally:
                self._streaming -= 1


def metrics_page(models: list[Model]) -> str:
    """Under vLLM's names, so that it stands in for a real one."""
    lines = []
    for model in models:
        label = f'{{model_name="{model.name}"}}'
        lines.append(f"vllm:num_requests_waiting{label} {model.waiting}")
        lines.append(f"vllm:num_requests_running{label} {model.running}")
        if model.profile.memory:
            lines.append(f"vllm:kv_cache_usage_perc{label} {model.memory_share}")
    return "".join(f"{line}\n" for line in lines)
