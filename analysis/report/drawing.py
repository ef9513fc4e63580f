"""Turning declared figures into PNG and PDF bytes. Only this module imports matplotlib."""

import io
from pathlib import Path
from typing import Any

import matplotlib.figure
import matplotlib.style
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.font_manager import FontEntry, fontManager
from matplotlib.layout_engine import ConstrainedLayoutEngine
from PIL import Image

from analysis.report.content import Figure
from analysis.report.style import GREY, RC

# Cutting the whole of DejaVu Sans down for each PDF would take a third of all the time. This is
# its Latin, Greek and mathematical part; any other character comes from the whole font.
_FONT = Path(__file__).parent / "font" / "DejaVuSans-figures.ttf"
fontManager.ttflist.append(FontEntry(str(_FONT), name="facespace"))
_FONTS: dict[Any, Any] = {"font.family": ["facespace", "DejaVu Sans"]}
_STAMP_IN = 0.12  # the height of the strip that is kept clear for the stamp


def render(figure: Figure, stamp: str = "") -> dict[str, bytes]:
    """One figure's files, by suffix, with the stamp in its corner."""
    png, pdf = io.BytesIO(), io.BytesIO()
    with matplotlib.style.context(["default", RC, _FONTS]):
        strip = _STAMP_IN / figure.size_in[1] if stamp else 0
        layout = ConstrainedLayoutEngine(rect=(0, strip, 1, 1 - strip))
        sheet = matplotlib.figure.Figure(figsize=figure.size_in, layout=layout)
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
