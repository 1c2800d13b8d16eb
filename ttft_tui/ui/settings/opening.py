"""Opening the form: on what is open or on a recording, with whatever the user left in it last time."""

from dataclasses import replace
from pathlib import Path

from ttft_tui.planning.drafts.draft import Draft
from ttft_tui.planning.drafts.kinds import KINDS
from ttft_tui.ui.base import Host
from ttft_tui.ui.settings.form import Form


def _of_recording(path: Path, app: Host) -> Draft:
    from ttft_tui.planning.drafts.of_recording import draft_of  # these load polars
    from ttft_tui.recording import library

    parts = library.open_all([str(path)])
    return draft_of(parts, parts[-1].info.settings.budget, app.work.config)


def _resumed(start: Draft, left: Draft, its_start: Draft) -> Draft:
    """Models that were added or removed meanwhile go before those that were left in the form."""
    if left.recording != start.recording:
        return start
    draft = start
    if its_start.kind == start.kind:
        draft = replace(draft, kind=left.kind)
    if its_start.models == start.models:
        draft = replace(draft, models=left.models)
    for name, text in left.typed.items():
        draft = draft.with_text(name, text)
    return draft


def _showing(field: str, draft: Draft) -> Draft:
    """Of the first kind that has this field, unless its own has."""
    kinds = [name for name in draft.kinds if field in KINDS[name].fields]
    return draft if field in draft.fields or not kinds else draft.with_kind(kinds[0])


def open_settings(app: Host, field: str, kind: str, recording: Path | None) -> None:
    def show(start: Draft) -> None:
        if len(app.screen_stack) > 1:  # another dialog has opened meanwhile
            return
        draft = _resumed(start, *app.work.unsent) if app.work.unsent else start
        draft = draft.with_kind(kind) if kind else _showing(field, draft)
        app.push_screen(Form(start, draft, field, is_of_what_is_open=recording is None))

    if recording:
        app.aside(lambda: _of_recording(recording, app), show)
    elif app.work.source is app.work.live:
        show(app.work.draft())
    else:
        app.aside(app.work.draft, show)
