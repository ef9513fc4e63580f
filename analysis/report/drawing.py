"""Turning declared figures into PNG and PDF bytes. Only this module imports matplotlib."""

import io

import matplotlib.figure
import matplotlib.style
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from analysis.report.content import Figure
from analysis.report.style import GREY, RC


def render(figure: Figure, stamp: str = "") -> dict[str, bytes]:
    """One figure's files, by suffix, with the stamp in its corner."""
    png, pdf = io.BytesIO(), io.BytesIO()
    with matplotlib.style.context(["default", RC]):
        sheet = matplotlib.figure.Figure(figsize=figure.size_in, layout="constrained")
        canvas = FigureCanvasAgg(sheet)
        figure.draw(sheet.subplots(*figure.panels, **figure.subplots) if figure.panels else sheet)
        sheet.text(0.995, 0.005, stamp, ha="right", va="bottom", size=6, color=GREY)
        # `savefig` would lay the figure out and draw it twice for each format.
        canvas.draw()
        sheet.set_layout_engine(None)
        image = Image.frombuffer("RGBA", canvas.get_width_height(), canvas.buffer_rgba().tobytes())
        image.convert("RGB").save(png, "png", compress_level=3, dpi=(sheet.dpi, sheet.dpi))
        sheet.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return {"png": png.getvalue(), "pdf": pdf.getvalue()}
