"""What a run needs beyond one engine: pages of metrics to read, and targets in a form that may go to a cluster."""

import importlib.util
from collections.abc import Mapping, Sequence
from urllib.parse import urlsplit

import msgspec

from ttft_tui.config import addresses, grammar
from ttft_tui.config.schema import Config, TargetEntry
from ttft_tui.core import secrets
from ttft_tui.core.errors import UsageError
from ttft_tui.core.option_kinds import listed
from ttft_tui.core.options import Options, Settings
from ttft_tui.core.plan import Endpoint
from ttft_tui.fleet.fleet_plan import MetricsPage, Recipe
from ttft_tui.net.proxy import proxy_for

# Their servers have a page at /metrics, if they were started with one.
WITH_OWN_PAGE = ("vllm", "sglang", "llamacpp", "sim")


def _page(endpoint: Endpoint, url: str, guessed: bool) -> MetricsPage:
    """A server may want its key for this page too, and no other host gets it."""
    is_its_own = addresses.same_origin(url, endpoint.url)
    return MetricsPage(
        label=endpoint.target.label,
        model=endpoint.target.model,
        url=url,
        headers=endpoint.headers if is_its_own else {},
        ca_file=endpoint.ca_file,
        proxy=proxy_for(url),
        guessed=guessed,
    )


def metrics_pages(options: Options, settings: Settings, endpoints: Sequence[Endpoint]) -> list[MetricsPage]:
    labels = [endpoint.target.label for endpoint in endpoints]
    named: dict[str | None, str] = {}
    for value in listed(options.server_metrics):
        label, url = grammar.split_label(value, labels, "--server-metrics")
        grammar.check_url(url, "--server-metrics")
        named[label] = url

    pages = []
    for endpoint in endpoints:
        if url := named.get(endpoint.target.label) or named.get(None, ""):
            pages.append(_page(endpoint, url, guessed=False))
        elif settings.is_load and endpoint.target.provider in WITH_OWN_PAGE:
            own = urlsplit(endpoint.url)._replace(path="/metrics", query="").geturl()
            pages.append(_page(endpoint, own, guessed=True))
    return pages


def check_cluster(options: Options) -> None:
    if not options.cluster:
        return
    if options.workers:
        raise UsageError("--cluster uses each of its workers, and --workers is for this machine. Give one of them.")
    if not importlib.util.find_spec("distributed"):
        raise UsageError("--cluster needs Dask. In a clone of ttft-tui, install it with: pip install '.[cluster]'")


def recipes(entries: Mapping[str, TargetEntry], endpoints: Sequence[Endpoint], config: Config) -> dict[str, Recipe]:
    """Refuses a target that has a key written into it."""
    found = {}
    for endpoint in endpoints:
        if endpoint.target.started_by_us:
            continue
        label = endpoint.target.label
        entry = entries[label]
        recipe = Recipe(entry=entry, provider=config.providers[entry.provider])
        written = msgspec.json.encode(recipe).decode()
        if secrets.scrub(written, endpoint.secrets) != written:
            raise UsageError(
                f"Target '{label}' has a key in its address, headers or body, and keys never go to a cluster. "
                "Use --key-env, or ${NAME} in a header, and set that variable on each worker."
            )
        found[label] = recipe
    return found
