"""A theme as the styles that widgets draw with, and as Textual's own theme."""

from rich.style import Style
from textual.theme import Theme as TextualTheme

from ttft_tui.config.themes import Theme


class Palette:
    """`palette("good", bold=True)` is a role's style. A number picks a series colour."""

    def __init__(self, name: str, theme: Theme) -> None:
        self.name = name
        self.theme = theme
        self.colors = theme.colors
        self._styles: dict[tuple[object, ...], Style] = {}

    def color(self, role: str | int) -> str:
        if isinstance(role, int):
            series = self.colors.series
            return series[role % len(series)]
        return str(getattr(self.colors, role))

    def __call__(
        self,
        role: str | int = "text",
        bold: bool = False,
        italic: bool = False,
        filled: bool = False,
        raised: bool = False,
    ) -> Style:
        """`filled` swaps the colour and its ground. `raised` takes the surface as the ground."""
        key = role, bold, italic, filled, raised
        if key not in self._styles:
            ground = self.colors.surface if raised else self.colors.background
            ink = self.color(role)
            if filled:
                ink, ground = ground, ink
            # None leaves an attribute unset, where False would switch it off.
            self._styles[key] = Style(color=ink, bgcolor=ground, bold=bold or None, italic=italic or None)
        return self._styles[key]

    @property
    def tones(self) -> dict[str, str]:
        return {role: self.color(role) for role in ("good", "warn", "bad", "muted", "text", "lines", "accent")}

    def for_textual(self) -> TextualTheme:
        colors = self.colors
        variables = {
            "text": colors.text,
            "text-primary": colors.text,
            "text-muted": colors.muted,
            "text-disabled": colors.muted,
            "foreground-muted": colors.muted,
            "lines": colors.lines,
            "border": colors.accent,
            "border-blurred": colors.lines,
            "scrollbar": colors.lines,
            "scrollbar-hover": colors.muted,
            "scrollbar-background": colors.background,
            "input-cursor-foreground": colors.background,
            "input-cursor-background": colors.accent,
            "block-cursor-foreground": colors.background,
            "block-cursor-background": colors.accent,
            "block-cursor-blurred-foreground": colors.text,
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
