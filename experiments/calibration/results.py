"""What the rig check leaves behind: a rig file, a plot and a verdict."""

from datetime import datetime
from pathlib import Path

import yaml
from matplotlib.figure import Figure

from experiments.calibration.procedure import Check


def save(check: Check, path: Path) -> list[Path]:
    """Write the rig file and its frame-interval plot. An older rig file is kept under its date."""
    now = datetime.now()
    plot_path = path.with_name(f"{path.stem}-frame-intervals.png")
    written = [path, plot_path]
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.exists():
        written.append(path.rename(path.with_name(f"{path.name}.{now:%Y%m%d-%H%M%S}.bak")))
    verdict = "NOT fit for lab sessions" if check.problems() else "fit for lab sessions"
    settings = check.rig.model_dump(exclude_none=True)
    path.write_text(
        f"# Measured by experiments.check on {now:%Y-%m-%d}: {verdict}.\n"
        + yaml.safe_dump(settings, sort_keys=False, default_flow_style=None),
        encoding="utf-8",
    )
    plot_intervals(check).savefig(plot_path, dpi=150)
    return written


def plot_intervals(check: Check) -> Figure:
    intervals_ms = check.flips.intervals_s * 1000
    period_ms = 1000 / check.flips.refresh_hz
    figure = Figure(figsize=(8, 3.6), layout="constrained")
    ax = figure.subplots()
    ax.plot(intervals_ms, ".", markersize=3, color="#0072B2", label="measured")
    ax.axhline(period_ms, color="black", linewidth=0.8, label="one refresh")
    ax.axhline(1.5 * period_ms, color="#D55E00", linestyle="--", label="missed above this")
    ax.set(xlabel="Flip", ylabel="Time since the flip before (ms)")
    ax.set_ylim(0, 1.1 * max(2 * period_ms, intervals_ms.max()))
    ax.set_title("Frame intervals with real stimuli: all should lie on the solid line")
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    return figure


def summary(check: Check) -> str:
    rig, display, flips = check.rig, check.display, check.flips
    rate = f"{display.refresh_hz:.3f} Hz" if display.vsync else "unknown without vsync"
    variable = ", but the rate seems variable; turn that off" if display.variable_refresh else ""
    lines = [
        "Framebuffer:    {}×{} pixels, {:g} cm wide".format(*display.size_px, rig.width_cm),
        f"Refresh rate:   {rate}",
        f"Vsync:          {'yes' if display.vsync else 'NO'}{variable}",
        f"Missed:         {flips.missed_refreshes} refreshes in {flips.frames} frames",
        f"Input:          {check.inputs}",
        f"Transfer curve: {'measured' if rig.luminance else 'not measured; sRGB is assumed'}",
        "",
        f"Shipped studies at {rig.refresh_hz:g} Hz:",
        *(f"  {name}: {verdict}" for name, verdict in check.tables().items()),
        "",
        *check.problems(),
        f"This display is {'NOT ' if check.problems() else ''}fit for lab sessions.",
    ]
    return "\n".join(lines)
