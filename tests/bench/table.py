"""The rows of the table."""

from collections.abc import Sequence
from statistics import median, quantiles


def spread(samples: Sequence[float], unit: str = "s") -> str:
    """The median, with the range of a few samples or the quartiles of many."""
    if len(samples) == 1:
        return f"{samples[0]:.3g} {unit}"
    low, *_, high = quantiles(samples, n=4) if len(samples) > 10 else sorted(samples)
    return f"{median(samples):.3g} {unit} ({low:.3g} to {high:.3g}, n={len(samples)})"


def row(measure: str, ours: str, beside: str, result: str, bar: str, holds: bool) -> str:
    return f"| {measure} | {ours} | {beside} | {result} | {bar}: {'holds' if holds else '**missed**'} |"


def at_most(measure: str, ours: Sequence[float], beside: Sequence[float], bar: float, unit: str = "s") -> str:
    ratio = median(ours) / median(beside)
    result, limit = (f"1/{1 / ratio:.1f}", f"1/{1 / bar:.0f}") if bar < 0.5 else (f"{ratio:.2f}x", f"{bar:g}x")
    return row(measure, spread(ours, unit), spread(beside, unit), result, limit, ratio <= bar)
