"""A statistic in every batch, against its limits: a drawing that stretches to any width, and its figures."""

from collections.abc import Callable
from math import asinh

from gcor_cli.gate.results import History, Point
from gcor_cli.gate.statistics.statistic import amount, percent
from gcor_cli.present.text import as_html

MOST_FIGURES = 400
# Values that differ this many times are drawn by their logarithms.
WIDE = 50


def timeline(history: History) -> str:
    spell: Callable[[float], str] = percent if "share" in history.statistic else amount
    # A batch of the past was held to other limits, which are not kept. It is drawn against today's.
    points = [
        own._replace(low=history.low, high=history.high) if own.low is own.high is None else own
        for own in history.track
    ]
    levels = [level for own in points for level in (own.value, own.low, own.high) if level is not None]
    least, most = min(levels), max(levels)
    scale: Callable[[float], float] = (
        (lambda level: asinh(level / least)) if most > WIDE * least > 0 and spell is amount else float
    )

    def y_of(level: float) -> float:
        return round(92 - 84 * (scale(level) - scale(least)) / (scale(most) - scale(least) or 1), 1)

    bands = [
        (0 if own.high is None else y_of(own.high), 100 if own.low is None else y_of(own.low))
        for own in points
    ]
    dots = [
        (at + 0.5, y_of(own.value), own.is_failed) for at, own in enumerate(points) if own.value is not None
    ]
    paths = {
        "band": "".join(f"M{at} {top}h1V{bottom}h-1z" for at, (top, bottom) in enumerate(bands)),
        "line": "M" + "L".join(f"{x} {y}" for x, y, _ in dots),
        "dots": "".join(f"M{x} {y}h0" for x, y, is_failed in dots if not is_failed),
        "dots failed": "".join(f"M{x} {y}h0" for x, y, is_failed in dots if is_failed),
    }
    drawing = "".join(f'<path class="{name}" d="{path}"/>' for name, path in paths.items())
    limits = " and ".join(
        f"{word} {spell(own)}"
        for word, own in (("from", history.low), ("up to", history.high))
        if own is not None
    )
    dates = "".join(
        f"<span>{as_html(points[at].batch)}</span>" for at in sorted({0, len(points) // 2, len(points) - 1})
    )
    figures = "".join(_row(own, spell) for own in history.track[::-1][:MOST_FIGURES])
    return (
        f"<p>Last failed at <b>{spell(history.value)}</b>. The green band passes: {limits}.</p>"
        f'<div class="chart"><p class="axis"><span>{spell(most)}</span><span>{spell(least)}</span></p>'
        f'<svg viewBox="0 0 {len(points)} 100" preserveAspectRatio="none" role="img" '
        f'aria-label="Each batch against its limits">{drawing}</svg>'
        f'<p class="ends">{dates}</p></div><details><summary>The figures</summary><table>'
        f"<tr><th>batch</th><th>value</th><th>lower limit</th><th>upper limit</th>"
        f"<th>result</th></tr>{figures}</table></details>"
    )


def _row(point: Point, spell: Callable[[float], str]) -> str:
    cells = "".join(
        f"<td>{'' if own is None else spell(own)}</td>" for own in (point.value, point.low, point.high)
    )
    return f"<tr><td>{as_html(point.batch)}</td>{cells}<td>{'failed' * point.is_failed}</td></tr>"
