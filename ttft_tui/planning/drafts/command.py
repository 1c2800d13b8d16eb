"""The command that starts a draft's run."""

import os
import shlex
import subprocess
from collections.abc import Sequence
from pathlib import Path

from ttft_tui.config import paths
from ttft_tui.core.secrets import scrub
from ttft_tui.planning.drafts.draft import Draft
from ttft_tui.planning.drafts.kinds import FIELDS, KINDS
from ttft_tui.planning.drafts.models import written
from ttft_tui.recording import names


def _reference(recording: str) -> str:
    path = Path(recording)
    is_known = path.parent in (paths.library(), paths.bundled("recordings"))
    return path.name.removesuffix(names.SUFFIX) if is_known else recording


def words_of(draft: Draft) -> list[str]:
    """After the program's name. No part of a URL that may be a key is in them."""
    words = [KINDS[draft.kind].command]
    if draft.recording and draft.kind == "rerun":
        words.append(_reference(draft.recording))
    for label, model in draft.labels.items():
        words.append(written(label, model._replace(target=model.public_target), draft.config))
    if draft.recording and draft.kind == "capacity":
        words += ["--recording", _reference(draft.recording)]
    for name, value in draft.values.items():
        words += FIELDS[name].as_words(value)
    return words


def command_of(draft: Draft, secrets: Sequence[str]) -> str:
    words = ["ttft-tui", *(scrub(word, [*secrets, *draft.secrets]) for word in words_of(draft))]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
