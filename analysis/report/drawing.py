"""Turning declared figures into PNG and PDF bytes. Only this module imports matplotlib."""

import io
from collections.abc import Sequence

import matplotlib.figure
import matplotlib.style
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from analysis.report.content import Figure
from analysis.report.style import RC


def render(figure: Figure) -> dict[str, bytes]:
    """One figure's files, by suffix."""
    png, pdf = io.BytesIO(), io.BytesIO()
    with matplotlib.style.context(["default", RC]):
        sheet = matplotlib.figure.Figure(figsize=figure.size_in, layout="constrained")
        canvas = FigureCanvasAgg(sheet)
        figure.draw(sheet.subplots(*figure.panels, **figure.subplots) if figure.panels else sheet)
        # `savefig` would lay the figure out and draw it twice for each format.
        canvas.draw()
        sheet.set_layout_engine(None)
        image = Image.frombuffer("RGBA", canvas.get_width_height(), canvas.buffer_rgba().tobytes())
        image.convert("RGB").save(png, "png", compress_level=3, dpi=(sheet.dpi, sheet.dpi))
        sheet.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return {"png": png.getvalue(), "pdf": pdf.getvalue()}


def render_all(figures: Sequence[Figure]) -> dict[str, dict[str, bytes]]:
    """Every figure's files, by name and suffix."""
    return {figure.name: render(figure) for figure in figures}
