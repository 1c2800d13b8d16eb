"""A theme as the styles that widgets draw with, and as Textual's own theme."""

from rich.style import Style
from textual.theme import Theme as TextualTheme

from ttft_tui.config.themes import Theme


class Palette:
    """`palette("good", bold=True)` is a role's style. A number picks a series colour."""

    def __init__(self, name: str, theme: Theme) -> None:
        self.name, self.theme, self.colors = name, theme, theme.colors
        self._styles: dict[tuple[object, ...], Style] = {}

    def color(self, role: str | int) -> str:
        series = self.colors.series
        return series[role % len(series)] if isinstance(role, int) else str(getattr(self.colors, role))

    def __call__(
        self,
        role: str | int = "text",
        bold: bool = False,
        italic: bool = False,
        filled: bool = False,
        raised: bool = False,
    ) -> Style:
        key = role, bold, italic, filled, raised
        if key not in self._styles:
            ground = self.colors.surface if raised else self.colors.background
            ink = self.color(role)
            ink, ground = (ground, ink) if filled else (ink, ground)
            self._styles[key] = Style(color=ink, bgcolor=ground, bold=bold or None, italic=italic or None)
        return self._styles[key]

    @property
    def tones(self) -> dict[str, str]:
        return {role: self.color(role) for role in ("good", "warn", "bad", "muted", "text", "lines", "accent")}

    def for_textual(self) -> TextualTheme:
        colors = self.colors
        variables = {
            **dict.fromkeys(("text", "block-cursor-blurred-foreground", "text-primary"), colors.text),
            **dict.fromkeys(("text-muted", "text-disabled", "foreground-muted", "scrollbar-hover"), colors.muted),
            **dict.fromkeys(("lines", "scrollbar", "border-blurred"), colors.lines),
            **dict.fromkeys(("block-cursor-background", "border", "input-cursor-background"), colors.accent),
            **dict.fromkeys(
                ("block-cursor-foreground", "scrollbar-background", "input-cursor-foreground"), colors.background
            ),
            "block-cursor-blurred-background": colors.surface,
            "block-cursor-text-style": "bold",
        }
        return TextualTheme(
            name=f"ttft-{self.name}",
            primary=colors.accent,
            accent=colors.accent,
            warning=colors.warn,
            error=colors.bad,
            success=colors.good,
            foreground=colors.text,
            background=colors.background,
            surface=colors.surface,
            panel=colors.surface,
            dark=self.theme.dark,
            variables=variables,
        )
