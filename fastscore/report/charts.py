"""Draw a Chart as static SVG."""

from textwrap import wrap
from typing import Any

import altair as alt
import polars as pl
import vl_convert

from fastscore.report.page import Chart
from fastscore.report.safe import printable

# Okabe and Ito's colours, which stay apart for colour-blind readers.
_COLOURS = [
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
    "#000000",
    "#8c8c8c",
    "#7b3294",
    "#8c510a",
]
_WIDTH, _HEIGHT, _ROW_HEIGHT = 420, 220, 22
_LINE_HEIGHT, _LINE_LENGTH = 13, 26
_ON_LINES = {
    "labelExpr": r"split(datum.label, '\n')",
    "labelOffset": {"expr": rf"-{_LINE_HEIGHT / 2} * (length(split(datum.label, '\n')) - 1)"},
    "labelLineHeight": _LINE_HEIGHT,
    "labelLimit": 0,
}
_MOST_MARKED_POINTS = 40
_TEXT = {"labelFontSize": 12, "labelColor": "#4a5563", "titleFontSize": 12, "titleColor": "#4a5563"}
_STYLE = {
    "font": "Helvetica, Arial, Liberation Sans, sans-serif",
    "aria": False,
    "view": {"stroke": None},
    "mark": {"color": _COLOURS[0]},
    "range": {"category": _COLOURS},
    "axis": {**_TEXT, "titleFontWeight": "normal", "gridColor": "#e8ebef", "domain": False, "ticks": False}
    | {"labelPadding": 6, "labelLimit": 150, "titlePadding": 12},
    "legend": {**_TEXT, "orient": "bottom", "columns": 3, "labelLimit": 0},
}


def svg(chart: Chart) -> str:
    # Users' names and values reach Vega only as data under fixed field names, never as part of an expression.
    fields = {"x": chart.x, "y": chart.y} | ({"series": chart.series} if chart.series else {})
    fields |= dict(zip(("low", "high"), chart.interval or (), strict=False))
    frame = pl.DataFrame({field: chart.frame[column] for field, column in fields.items()}).drop_nulls(["x", "y"])
    frame = frame.with_columns(pl.selectors.string().map_elements(printable, pl.String))
    if chart.x_to:
        frame = _histogram(frame, chart.frame.drop_nulls([chart.x, chart.y])[chart.x_to])
    sideways = not frame.schema["y"].is_numeric()
    height = _HEIGHT
    if sideways:
        frame = frame.with_columns(y=pl.Series(_wrapped(frame["y"].to_list()), dtype=pl.String))
        lines = max((label.count("\n") + 1 for label in frame["y"]), default=1)
        height = max(_ROW_HEIGHT, _LINE_HEIGHT * lines + 4) * max(frame["y"].n_unique(), 2)
    layers = [*_marks(chart, frame, sideways), *_guides(chart, frame, sideways)]
    picture = alt.layer(*layers).properties(
        padding={"left": 12, "right": 12, "top": 6, "bottom": 6},
        width=_WIDTH,
        height=height,
        autosize=alt.AutoSizeParams(type="fit-x"),
    )
    spec = picture.to_dict(validate=False) | {"config": _STYLE}
    return str(vl_convert.vegalite_to_svg(spec, allowed_base_urls=[]))


def _wrapped(labels: list[str]) -> list[str]:
    """On up to three lines, and still all different. The table beside the chart has each in full."""
    short: dict[str, str] = {}
    for label in dict.fromkeys(labels):
        text = "\n".join(wrap(label, _LINE_LENGTH, max_lines=3, placeholder=" ..."))
        while text in short.values():
            text += " "
        short[label] = text
    return [short[label] for label in labels]


def _histogram(frame: pl.DataFrame, highest: pl.Series) -> pl.DataFrame:
    """Bars of one width, centred on the values they hold."""
    middle = (frame["x"].cast(pl.Float64) + highest) / 2
    half = 0.45 * (middle.diff().quantile(0.25, "lower") or 1)
    return frame.with_columns(left=middle - half, right=middle + half)


def _base(rows: list[dict[str, Any]]) -> Any:
    return alt.Chart({"values": rows})


def _channel(chart: Chart, frame: pl.DataFrame, axis: str) -> dict[str, Any]:
    title = (chart.x_title if axis == "x" else chart.y_title) or None
    if not frame.schema[axis].is_numeric():
        labels = {"labelOverlap": True, "labelAngle": -40} if axis == "x" else _ON_LINES
        return {"field": axis, "type": "nominal", "sort": None, "title": title, "axis": labels}
    ticks: dict[str, Any] = {"tickCount": 6}
    if getattr(chart, axis) in chart.percent:
        ticks["format"] = "~%"
    if frame.schema[axis].is_integer():
        ticks["tickMinStep"] = 1
    from_zero = chart.mark == "bars" and not (chart.x_to and axis == "x")
    scale: dict[str, Any] = {"type": "log", "nice": False} if axis == "x" and chart.log_x else {"zero": from_zero}
    if chart.mark == "dots":
        scale["padding"] = 12
        scale["nice"] = False
    return {"field": axis, "type": "quantitative", "title": title, "axis": ticks, "scale": scale}


def _marks(chart: Chart, frame: pl.DataFrame, sideways: bool) -> list[Any]:
    channels = {axis: _channel(chart, frame, axis) for axis in "xy"}
    measured, across = "xy" if sideways else "yx"
    if chart.series:
        channels["color"] = {"field": "series", "type": "nominal", "sort": None, "title": None}
        if chart.mark != "lines" and not frame.schema[across].is_numeric():
            channels[f"{across}Offset"] = {"field": "series", "type": "nominal", "sort": None}
    base = _base(frame.with_row_index("order").to_dicts()).encode(**channels)
    layers = []
    if chart.interval:
        spans = base.mark_area(opacity=0.15) if chart.mark == "lines" else base.mark_rule(strokeWidth=1.5, opacity=0.6)
        bounds = {measured: channels[measured] | {"field": "low"}, f"{measured}2": {"field": "high"}}
        layers.append(spans.encode(**bounds))
    match chart.mark:
        case "bars" if chart.x_to:
            edges = {"x": channels["x"] | {"field": "left"}, "x2": {"field": "right"}, "y2": {"datum": 0}}
            return [base.mark_rect().encode(**edges)]
        case "bars":
            return [base.mark_bar(), *layers]
        case "lines":
            marked = frame["x"].n_unique() <= _MOST_MARKED_POINTS
            return [*layers, base.mark_line(point=marked, strokeWidth=2).encode(order="order:Q")]
        case "dots":
            return [*layers, base.mark_circle(size=55, opacity=1)]


def _guides(chart: Chart, frame: pl.DataFrame, sideways: bool) -> list[Any]:
    dashed = {"color": "#6b7580", "strokeDash": [4, 4], "strokeWidth": 1}
    guides = []
    if chart.diagonal:
        values = pl.concat([frame["x"].cast(pl.Float64), frame["y"].cast(pl.Float64)])
        ends = [{"x": end, "y": end} for end in (values.min(), values.max())]
        guides.append(_base(ends).mark_line(**dashed).encode(**{axis: _channel(chart, frame, axis) for axis in "xy"}))
    if chart.rules:
        axis = "x" if sideways else "y"
        rules = _base([{axis: value} for value in chart.rules])
        guides.append(rules.mark_rule(**dashed).encode(**{axis: _channel(chart, frame, axis)}))
    return guides
