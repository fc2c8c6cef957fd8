"""How cards and results show themselves. The reports lie above them, and load only when one is asked for."""

from importlib import import_module


class Shown:
    def _repr_html_(self) -> str:
        return str(import_module("fastscore.report.notebook").as_html(self))

    def _brief(self, subject: str, figures: dict[str, object]) -> str:
        shown = (
            f"{key}={value:.4g}" if isinstance(value, float) else f"{key}={value}"
            for key, value in figures.items()
            if value is not None
        )
        return f"<{type(self).__name__} of {subject}: {', '.join(shown)}>"
