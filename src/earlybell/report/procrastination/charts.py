"""The grid of students and tasks, when work arrives, and Boruta's importances."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from earlybell.analyses.procrastination.scale import LEVELS
from earlybell.features.punctuality import LATE, MISSING, ON_TIME, UNTIMED
from earlybell.report.figures import BLUE, GREY, ORANGE, address, label, style

if TYPE_CHECKING:
    from earlybell.learn.boruta import Boruta

# From light to dark, so that they still differ in grey. The page's strips use the same.
STATE_COLOURS = {ON_TIME: "#bcd2ec", UNTIMED: "#e3e7ed", LATE: "#e8962e", MISSING: "#5b1f0a"}
DECISION_COLOURS = {"confirmed": BLUE, "tentative": ORANGE, "rejected": "#c9ced6"}
MOST_TASK_NAMES, MOST_BOXES, DAYS_SHOWN = 40, 40, 14


@style()
def grid(students: pl.DataFrame, states: pl.DataFrame, tasks: list[str]) -> str:
    """`students` are those with a level."""
    rows = students.sort("level", "severity", descending=True, maintain_order=True)
    cells = states.join(rows.select("student", place=pl.row_index()), on="student").select(
        "place",
        pl.col("task").cast(pl.String).replace_strict(tasks, range(len(tasks))),
        pl.col("state").replace_strict(list(STATE_COLOURS), range(len(STATE_COLOURS))),
    )
    image = np.full((rows.height, len(tasks)), np.nan)
    image[cells["place"], cells["task"]] = cells["state"]
    figure = Figure(figsize=(9, 4.4), layout="constrained")
    axes = figure.subplots()
    colours = ListedColormap(list(STATE_COLOURS.values()))
    axes.imshow(image, colours, vmin=-0.5, vmax=3.5, aspect="auto", interpolation="none")
    sizes = rows.group_by("level", maintain_order=True).len()
    ends = sizes["len"].cum_sum().to_numpy() - 0.5
    names = [f"{LEVELS[level]} ({size:,})" for level, size in sizes.rows()]
    middles = ends - sizes["len"].to_numpy() / 2
    # Small groups' names would otherwise lie on top of each other.
    steps = np.arange(len(middles)) * 0.045 * rows.height
    axes.set_yticks(np.maximum.accumulate(middles - steps) + steps, names)
    axes.hlines(ends[:-1], -0.5, len(tasks) - 0.5, "#1c2430", linewidth=1)
    axes.set(ylim=(rows.height - 0.5, -0.5), title="A row for each student, by level")
    axes.tick_params(length=0)
    _name_tasks(axes, tasks)
    present = set(states["state"])
    keys = [Patch(color=c, label=state) for state, c in STATE_COLOURS.items() if state in present]
    if np.isnan(image).any():
        keys.append(Patch(facecolor="white", edgecolor=GREY, label="not owed"))
    figure.legend(handles=keys, loc="outside right upper")
    return address(figure)


def _name_tasks(axes: Axes, tasks: list[str]) -> None:
    if len(tasks) <= MOST_TASK_NAMES:
        names = [label(task, 20) for task in tasks]
        axes.set_xticks(
            range(len(tasks)), names, rotation=40, ha="right", rotation_mode="anchor", size=8
        )
    else:
        axes.set(xticks=[], xlabel=f"{len(tasks):,} tasks, in order of their deadlines")


@style()
def arrivals(states: pl.DataFrame, tasks: list[str]) -> str | None:
    timed = states.drop_nulls("days_early").select("task", days=-pl.col("days_early"))
    if timed.is_empty():
        return None
    reach = min(DAYS_SHOWN, max(2, int(np.ceil(np.quantile(timed["days"].abs(), 0.99)))))
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    overall, by_task = figure.subplots(1, 2, sharey=True, width_ratios=[1, 3])
    step = 1 if reach > 4 else 0.25
    # Work that came on the very minute was on time, and belongs to the bar below the line.
    days = timed["days"].clip(-reach + 1e-6, reach).to_numpy() - 1e-9
    counts, edges = np.histogram(days, np.arange(-reach, reach + step / 2, step))
    colours = [STATE_COLOURS[LATE if edge >= 0 else ON_TIME] for edge in edges[:-1]]
    overall.barh(edges[:-1], counts, 0.92 * step, align="edge", color=colours)
    overall.set(title="All hand-ins", ylabel="Days before (−) or after (+) the deadline")
    overall.xaxis.set_major_locator(MaxNLocator(3, integer=True))
    shares = {"low": 0.1, "lower": 0.25, "median": 0.5, "upper": 0.75, "high": 0.9}
    spread = (
        timed.group_by(
            place=pl.col("task").cast(pl.String).replace_strict(tasks, range(len(tasks)))
        )
        .agg(
            **{
                name: pl.col("days").quantile(share, "linear").clip(-reach, reach)
                for name, share in shares.items()
            }
        )
        .sort("place")
    )
    by_task.vlines(spread["place"], spread["low"], spread["high"], BLUE, linewidth=1)
    by_task.bar(
        spread["place"],
        spread["upper"] - spread["lower"],
        0.5,
        spread["lower"],
        color="#bcd2ec",
        zorder=2,
    )
    by_task.plot(spread["place"], spread["median"], "o", color=BLUE, markersize=3, zorder=3)
    by_task.set(
        title="Each task: the median, the middle half and the middle 80%", ylim=(-reach, reach)
    )
    _name_tasks(by_task, tasks)
    for axes in (overall, by_task):
        axes.axhline(0, color=ORANGE, linewidth=1, zorder=4)
    return address(figure)


@style()
def importances(selector: "Boruta") -> str:
    history = selector.importance_history_
    boxes = [
        (name, runs[~np.isnan(runs)], DECISION_COLOURS[decision])
        for name, runs, decision in zip(
            selector.feature_names_in_, history.T, selector.decisions_, strict=True
        )
    ]
    boxes = sorted(boxes, key=lambda box: np.median(box[1]))[-MOST_BOXES:]
    for name, runs in zip(("worst", "mean", "best"), selector.shadow_history_.T, strict=True):
        boxes.append((f"({name} shadow)", runs, "white"))
    boxes.sort(key=lambda box: np.median(box[1]))
    figure = Figure(figsize=(8, 0.9 + 0.19 * len(boxes)), layout="constrained")
    axes = figure.subplots()
    # A few collections: Matplotlib's own box plot takes a second for forty boxes.
    low, lower, median, upper, high = np.transpose(
        [np.quantile(box[1], [0, 0.25, 0.5, 0.75, 1]) for box in boxes]
    )
    places = np.arange(len(boxes))
    axes.hlines(places, low, high, GREY, linewidth=0.8, zorder=1)
    axes.barh(
        places, upper - lower, 0.7, lower, color=[box[2] for box in boxes], edgecolor=GREY, lw=0.6
    )
    axes.vlines(median, places - 0.35, places + 0.35, "#1c2430", linewidth=1)
    axes.axvline(np.median(selector.shadow_history_[:, -1]), color=GREY, linestyle=":")
    axes.set_yticks(places, [label(box[0]) for box in boxes], size=8)
    axes.set(
        xlabel="Importance over the runs: range, middle half and median", ylim=(-1, len(boxes))
    )
    keys = [
        Patch(color=c, label=name)
        for name, c in DECISION_COLOURS.items()
        if name in selector.decisions_
    ]
    axes.legend(handles=keys, loc="lower right")
    return address(figure)
