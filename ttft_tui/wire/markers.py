"""The markers that models put around their reasoning, which stay in the text where a server has no parser for them."""

from collections.abc import Iterable
from typing import NamedTuple


class Marker(NamedTuple):
    """A chat template may put the opening in the prompt, so that only the closing is seen.

    An opening that `is_prose` may as well begin an ordinary answer, and means nothing until its closing comes.
    """

    opening: str
    closing: str
    may_open_in_prompt: bool = True
    is_prose: bool = False


def own_markers(pairs: Iterable[tuple[str, str]]) -> tuple[Marker, ...]:
    """Those of a config file. A closing that is its own opening says nothing by itself."""
    return tuple(Marker(opening.lstrip(), closing, may_open_in_prompt=opening != closing) for opening, closing in pairs)


def _prose(opening: str, closing: str) -> Marker:
    return Marker(opening, closing, may_open_in_prompt=False, is_prose=True)


MARKERS = (
    Marker("<think>", "</think>"),  # DeepSeek, Qwen, GLM and most others
    Marker("<thinking>", "</thinking>"),
    Marker("<thought>", "</thought>"),  # EXAONE Deep, and Gemini behind its OpenAI-shaped address
    Marker("<Thought>", "</Thought>"),
    Marker("<reasoning>", "</reasoning>", may_open_in_prompt=False),
    Marker("<reason>", "</reason>", may_open_in_prompt=False),
    Marker("[THINK]", "[/THINK]"),  # Mistral
    Marker("◁think▷", "◁/think▷"),  # Kimi VL
    Marker("<|open|>think<|sep|>", "<|close|>think<|sep|>"),  # Kimi K3
    Marker("<mm:think>", "</mm:think>"),  # MiniMax
    Marker("<seed:think>", "</seed:think>"),
    Marker("<longcat_think>", "</longcat_think>"),
    Marker("<|channel>", "<channel|>"),  # Gemma
    Marker("<|channel>thought", "<channel|>"),
    Marker("<|START_THINKING|>", "<|END_THINKING|>"),  # Cohere
    Marker("<|inner_prefix|>", "<|inner_suffix|>"),  # Apertus
    Marker("<|begin_of_thought|>", "<|end_of_thought|>"),
    Marker("<|plamo:begin_think:plamo|>", "<|plamo:end_think:plamo|>"),
    # These closings end any message, and so say nothing by themselves.
    Marker("<|channel|>analysis<|message|>", "<|end|>", may_open_in_prompt=False),  # gpt-oss
    Marker("<|think|>", "<|end|>", may_open_in_prompt=False),  # Solar
    Marker("<|content_thinking|>", "<|end_message|>", may_open_in_prompt=False),  # Inkling
    Marker("Here are my reasoning steps:", "[BEGIN FINAL RESPONSE]", is_prose=True),  # Apriel
    _prose("Here is my thought process:", "Here is my response:"),  # Granite
    _prose("Here's my thought process:", "Here's my response:"),
    _prose("analysis", "assistantfinal"),  # gpt-oss, where the server leaves out special tokens
)

# What some models put around the answer. These are left out of a reply that has one before its first word.
WRAPPERS = (
    # gpt-oss
    "<|start|>assistant",
    "<|channel|>final",
    "<|channel|>commentary",
    "<|constrain|>json",
    "<|message|>",
    "<|end|>",
    "<|return|>",
    "<|call|>",
    # Solar
    "<|begin|>assistant",
    "<|content|>",
    # Kimi K3
    "<|open|>response<|sep|>",
    "<|close|>response<|sep|>",
    "<|close|>message<|sep|>",
    # Cohere
    "<|START_RESPONSE|>",
    "<|END_RESPONSE|>",
    "<|START_TEXT|>",
    "<|END_TEXT|>",
    # Inkling
    "<|message_model|>",
    "<|content_text|>",
    "<|end_message|>",
    "<|content_model_end_sampling|>",
    # Apriel
    "[BEGIN FINAL RESPONSE]",
    "[END FINAL RESPONSE]",
    # Models tuned on OpenThoughts
    "<|begin_of_solution|>",
    "<|end_of_solution|>",
)

# What a model writes when it was told not to think. The blank lines are neither reasoning nor answer.
EMPTY_BLOCKS = ("<think>\n\n</think>\n\n", "<think>\n\n</think>", "<think>\n</think>\n\n", "<think>\n</think>")

# An opening that is followed by one of these is the subject of a sentence.
WORDS_ABOUT_A_TAG = (" is ", " and ", " tag", " token", " block", " marks ", " opens ", " starts ")
