"""The charts of `train` and `forecast`."""

import math

import polars as pl
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from earlybell.learn.counting import Count
from earlybell.report.figures import BLUE, LINES, ORANGE, address, label, style

MOST_BARS, PANELS_ACROSS = 15, 4


@style()
def by_week(weeks: pl.DataFrame, names: list[str]) -> str:
    figure = Figure(figsize=(9, 3.3), layout="constrained")
    ranking, wasted = figure.subplots(1, 2)
    for name, line in zip(names, LINES, strict=True):
        rows = weeks.filter(name=name)
        marker = "o" if rows.height == 1 else None
        ranking.plot(rows["week"], rows["auc"], label=name, marker=marker, **line)
        wasted.plot(rows["week"], rows["wasted"], marker=marker, **line)
    model = weeks.filter(name=names[0])
    ranking.fill_between(
        model["week"], model["auc_low"], model["auc_high"], color=BLUE, alpha=0.13, lw=0
    )
    ranking.set(title="AUC, with this model's 95% interval (higher is better)", xlabel="Week")
    ranking.set_ylim(min(0.5, ranking.get_ylim()[0]), 1.005)
    wasted.set(title="Wasted contacts at capacity (lower is better)", xlabel="Week")
    wasted.set_ylim(0, max(0.1, wasted.get_ylim()[1]))
    wasted.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    for axes in (ranking, wasted):
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside lower center", ncols=len(names))
    return address(figure)


@style()
def count_by_week(weeks: pl.DataFrame) -> str:
    figure = Figure(figsize=(9, 2.8), layout="constrained")
    error, coverage = figure.subplots(1, 2)
    week, marker = weeks["week"], "o" if weeks.height == 1 else None
    error.plot(week, 100 * weeks["count_error"], label="The count", marker=marker, **LINES[0])
    error.plot(week, 100 * weeks["past_rate_error"], label="Past rate", marker=marker, **LINES[1])
    error.set(title="Error of the failing share, in points (lower is better)", xlabel="Week")
    error.set_ylim(0, 1.1 * error.get_ylim()[1])
    coverage.axhline(0.9, **LINES[2])
    coverage.plot(week, weeks["count_coverage"], marker=marker, **LINES[0])
    coverage.set(title="Intervals that held (the aim is 90%)", xlabel="Week", ylim=(0, 1.03))
    coverage.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    for axes in (error, coverage):
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside lower center", ncols=2)
    return address(figure)


@style()
def calibration(reliability: pl.DataFrame, names: list[str]) -> str | None:
    if reliability.is_empty():
        return None
    figure = Figure(figsize=(6.5, 3.3), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], color="#d1d5db", linewidth=1)
    for name, line in zip(names, LINES, strict=True):
        rows = reliability.filter(name=name)
        axes.plot(rows["predicted"], rows["observed"], label=name, marker=".", **line)
    axes.set(xlabel="Predicted chance of failing", ylabel="Share who failed", aspect="equal")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside right center")
    return address(figure)


@style()
def importance(features: pl.DataFrame) -> str | None:
    shown = features.filter(pl.col("importance") > 0).head(MOST_BARS).reverse()
    if shown.is_empty():
        return None
    figure = Figure(figsize=(6.5, 0.8 + 0.23 * shown.height), layout="constrained")
    axes = figure.subplots()
    labels = [label(feature) for feature in shown["feature"]]
    axes.barh(range(shown.height), shown["importance"], tick_label=labels, color=BLUE)
    axes.set_xlabel("Rise in log loss when the feature is shuffled")
    return address(figure)


@style()
def by_outcome(features: pl.DataFrame) -> str | None:
    if features.is_empty():
        return None
    panels = features.partition_by("feature")
    down = math.ceil(len(panels) / PANELS_ACROSS)
    height = 0.4 + 1.5 * down
    figure = Figure(figsize=(9, height))
    # Fixed margins: fitting dozens of panels automatically takes seconds.
    figure.subplots_adjust(0.05, 0.3 / height, 0.98, 1 - 0.55 / height, wspace=0.28, hspace=0.6)
    for number, panel in enumerate(panels, start=1):
        axes = figure.add_subplot(down, PANELS_ACROSS, number)
        for failed, name, line in ((False, "Passed", LINES[0]), (True, "Failed", LINES[1])):
            rows = panel.filter(failed=failed)
            axes.plot(rows["week"], rows["mean"], label=name if number == 1 else None, **line)
            axes.fill_between(
                rows["week"], rows["low"], rows["high"], color=line["color"], alpha=0.13, lw=0
            )
        axes.set_title(label(panel["feature"][0]), fontsize=8)
        axes.tick_params(labelsize=7)
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
        axes.yaxis.set_major_locator(MaxNLocator(3))
    figure.legend(loc="upper center", ncols=2)
    return address(figure)


@style()
def count(forecast: Count, students: int, at_past_rate: float) -> str:
    figure = Figure(figsize=(9, 1.7), layout="constrained")
    axes = figure.subplots()
    axes.barh(
        0, forecast.high - forecast.low, 0.6, forecast.low, color="#bcd2ec", label="90% range"
    )
    axes.vlines(round(forecast.expected), -0.3, 0.3, BLUE, linewidth=3, label="Expected")
    axes.plot(at_past_rate, -0.45, "^", color=ORANGE, label="At the past rate")
    axes.text(
        round(forecast.expected),
        0.38,
        f"{round(forecast.expected):,}",
        ha="center",
        size=13,
        weight="bold",
    )
    axes.text(forecast.low, 0, f"{forecast.low:,} ", ha="right", va="center")
    axes.text(forecast.high, 0, f" {forecast.high:,}", ha="left", va="center")
    most = min(students, max(2 * forecast.high, 1.5 * at_past_rate, 10))
    axes.set(xlim=(-0.03 * most, 1.04 * most), ylim=(-0.6, 0.8), yticks=[])
    axes.set_xlabel(f"Students who will fail, of {students:,}")
    axes.spines["left"].set_visible(False)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    figure.legend(loc="outside right center")
    return address(figure)
