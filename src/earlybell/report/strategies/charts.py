"""The outcome's rate in each archetype, and how early it can be told."""

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from earlybell.analyses.strategies.mixes import Rate
from earlybell.analyses.strategies.model import PATTERNS, Evidence
from earlybell.report.figures import BLUE, GREY, ORANGE, address, label, style


def rates_chart(rates: dict[str, Rate], overall: float, title: str) -> str:
    names = sorted(rates, key=lambda name: rates[name].rate.value)
    with style():
        figure = Figure((8.5, 0.9 + 0.26 * len(names)), layout="constrained")
        axes = figure.subplots()
        axes.axvline(overall, color=GREY, linestyle=":")
        for place, name in enumerate(names):
            own, colour = rates[name].rate, {1: ORANGE, 0: GREY, -1: BLUE}[rates[name].leans]
            axes.plot([own.low, own.high], [place, place], color=colour)
            axes.plot(own.value, place, "o", color=colour, clip_on=False)
        axes.set_yticks(range(len(names)), [label(name, 62) for name in names])
        axes.set(xlim=(0, 1), ylim=(-0.7, len(names) - 0.3), title=title)
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        return address(figure)


def early_chart(evidence: Evidence) -> str:
    aucs = [*evidence.early.values(), evidence.methods[PATTERNS].auc]
    places = range(len(aucs))
    with style():
        figure = Figure((5.5, 2.4), layout="constrained")
        axes = figure.subplots()
        lows, highs = [own.low for own in aucs], [own.high for own in aucs]
        axes.fill_between(places, lows, highs, color=BLUE, alpha=0.15, linewidth=0)
        axes.plot(places, [own.value for own in aucs], "o-", color=BLUE)
        axes.axhline(0.5, color=GREY, linestyle=":")
        axes.axhline(evidence.figures.auc.value, color=ORANGE, linestyle="--", clip_on=False)
        axes.set_xticks(places, [*map(str, evidence.early), "all"])
        axes.set(ylim=(min(0.45, *lows), 1), xlabel="First actions of each sequence")
        axes.set_title("AUC of action patterns; dashed is the risk, dotted is chance")
        return address(figure)
