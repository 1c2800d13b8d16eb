"""The demo's offer to race the user's own models."""

from ttft_tui.config.schema import Config
from ttft_tui.core.text import one_line
from ttft_tui.core.units import plural

# More would not fit in the prompt box.
MOST_NAMED = 3


def find_offer(config: Config, add_key: str) -> str:
    """Empty if no provider is ready. It asks local servers, so call it off the event loop."""
    from ttft_tui.config import discovery  # loads httpx

    found = []
    for reach in discovery.survey(config):
        if not reach.ready:
            continue
        if reach.models:
            found.append(f"{reach.provider} ({plural(len(reach.models), 'model')})")
        else:
            found.append(f"{reach.provider} key")
    if not found:
        return ""
    return one_line(f"Found {', '.join(found[:MOST_NAMED])}. Press {add_key} to race your own.")
