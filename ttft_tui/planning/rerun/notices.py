"""What a user should know of a rerun before it starts."""

from collections.abc import Iterator

from ttft_tui.analysis import request_facts
from ttft_tui.core.record import Target
from ttft_tui.planning import prompts, review
from ttft_tui.planning.setup import Setup
from ttft_tui.recording.store import Stored
from ttft_tui.wire.blocks import recorded_prompts


def _of_translation(setup: Setup) -> Iterator[str]:
    sent = [prompt for case in setup.cases for prompt in recorded_prompts(case, setup.settings.n)]
    yield from review.lost_in_translation(setup.endpoints, sent)
    if left_out := sorted({name for prompt in sent for name in prompt.left_out}):
        yield f"Not sent again, as the recording does not hold them: {'; '.join(left_out)}."


def _of_caching(setup: Setup, recorded: list[Target], size: int) -> Iterator[str]:
    if setup.settings.cache != ["reuse"]:
        return
    models = {target.model for target in recorded}
    if again := [target.label for target in setup.targets if target.model in models]:
        yield f"{', '.join(again)} may still have these very prompts cached. To prevent that, add --cache prefix."
    elif setup.settings.n > size:
        yield f"-n is over the {size:,} recorded, so requests repeat and may be cached. Add --cache prefix."


def notices_for(setup: Setup, part: Stored, recorded: list[Target], size: int) -> Iterator[str]:
    """`recorded` are the targets whose requests are sent, and `size` how many prompts or conversations they had."""
    yield from review.about_targets(setup.endpoints)
    yield from prompts.system_notices(setup.options)
    yield from _of_translation(setup)
    yield from _of_caching(setup, recorded, size)
    if part.info.settings.tapped and len(recorded) > 1:
        labels = ", ".join(target.label for target in recorded)
        yield f"Each target gets all the calls, which went to {labels}. For one model's calls, add --only MODEL."
    if setup.system is not None and (replaced := request_facts.system_size([part])):
        yield f"--system takes the place of what was recorded, in every request: {replaced}"
    if not setup.originals:
        yield "The original is left out, as it was not recorded under this load."
