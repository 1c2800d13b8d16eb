"""A report in each of its formats."""

from pathlib import Path

from ttft_tui.core.choices import REPORT_FORMATS
from ttft_tui.core.errors import UsageError
from ttft_tui.output import markdown, plain_text, report_json
from ttft_tui.output.reporting import Report

ALIASES = {"markdown": "md", "htm": "html", "pq": "parquet"}
# Text under one of these endings would be a file that nothing opens. Under any other, such as .log, it is fine.
OTHER_KINDS = ("csv", "parquet", "png", "svg", "gif", "cast", "pdf", "jpg", "jpeg", "webp", "mp4", "docx", "xlsx")


def ending_of(out: Path | None) -> str:
    """The format that a file's name asks for. It is empty if there is no ending."""
    ending = out.suffix.lower().removeprefix(".") if out else ""
    return ALIASES.get(ending, ending)


def format_of(out: Path | None) -> str:
    ending = ending_of(out)
    if ending in REPORT_FORMATS:
        return ending
    if ending in OTHER_KINDS:
        endings = ", ".join(f".{form}" for form in REPORT_FORMATS if form != "text")
        mend = f"Name a {endings} or .txt file, or use `ttft-tui export`."
        raise UsageError(f"A report cannot be a .{ending} file. {mend}")
    return "text"


def render(report: Report, form: str) -> bytes:
    if form == "html":
        from ttft_tui.output import html  # it loads Jinja

        return html.page(report).encode()
    if form == "json":
        return report_json.document(report)
    if form == "md":
        return "".join(f"{line}\n" for line in markdown.report(report)).encode()
    return plain_text.whole(report).encode()
