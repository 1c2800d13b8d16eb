"""The models that an application has called, each of which is a target of the recording."""

from collections.abc import Callable
from dataclasses import dataclass, field

from msgspec.structs import replace

from ttft_tui.config import grammar, prices
from ttft_tui.core import limits
from ttft_tui.core.plan import Endpoint
from ttft_tui.core.record import Target
from ttft_tui.core.secrets import public_url, scrub
from ttft_tui.core.text import one_line, shorten
from ttft_tui.tap.tap_plan import Upstream

NAME_CHARS = 100
UNNAMED = "unnamed model"


class TooMany(ValueError):
    pass


@dataclass
class Model:
    """`slots` are those of its open calls."""

    endpoint: Endpoint
    slots: set[int] = field(default_factory=set)

    def take_slot(self, wanted: int) -> int:
        """A conversation stays where it was if it can, as a pane shows one slot."""
        lowest = next(slot for slot in range(len(self.slots) + 1) if slot not in self.slots)
        slot = lowest if wanted in self.slots else wanted
        self.slots.add(slot)
        return slot

    def for_call(self, secrets: list[str]) -> Endpoint:
        return replace(self.endpoint, secrets=secrets)


class Models:
    def __init__(self, on_new: Callable[[Target], None]) -> None:
        self._on_new = on_new
        self._models: dict[tuple[str, str, str], Model] = {}

    def called(self, name: str, protocol: str, upstream: Upstream, target: str, secrets: list[str]) -> Model:
        """`target` is the request's path and query."""
        name = shorten(one_line(scrub(name, secrets)), NAME_CHARS) or UNNAMED
        key = (name, protocol, upstream.origin)
        if key not in self._models:
            if len(self._models) == limits.TARGETS:
                raise TooMany(f"a call to more than {limits.TARGETS} models")
            url = scrub(public_url(upstream.origin + target), secrets)
            self._models[key] = Model(self._endpoint(name, protocol, upstream, url))
            self._on_new(self._models[key].endpoint.target)
        return self._models[key]

    def _endpoint(self, name: str, protocol: str, upstream: Upstream, url: str) -> Endpoint:
        tariff = prices.look_up(upstream.prices, name, {}) if upstream.prices else None
        target = Target(
            label=grammar.unique(name, [model.endpoint.target.label for model in self._models.values()]),
            model=name,
            provider=upstream.providers.get(protocol, protocol),
            protocol=protocol,
            url=url,
            proxy=upstream.proxy and public_url(upstream.proxy),
            price=tariff.usual if tariff else None,
        )
        return Endpoint(target=target, url=url, tariff=tariff, markers=upstream.markers, tapped=True)
