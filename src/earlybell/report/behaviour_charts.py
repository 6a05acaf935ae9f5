"""The charts of a detector's test."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from earlybell.analyses.behaviour.model import Evidence
from earlybell.report.figures import LINES, ORANGE, address, style


@style()
def curves(evidence: Evidence) -> str:
    figure = Figure(figsize=(8, 3.6), layout="constrained")
    roc, precision = figure.subplots(1, 2)
    steps = np.linspace(0, 1, len(evidence.roc))
    roc.plot([0, *steps], [0, *evidence.roc], label="The detector", **LINES[0])
    roc.plot([0, 1], [0, 1], label="Chance", **LINES[2])
    mark = {"marker": "o", "linestyle": "", "color": ORANGE, "zorder": 5}
    roc.plot(evidence.false_alarms, evidence.recall, label="At its threshold", **mark)
    roc.set(title="ROC curve", xlabel="False alarms", ylabel="Recall")
    precision.plot(steps, evidence.precisions, **LINES[0])
    precision.axhline(evidence.positives / evidence.clips, **LINES[2])
    if evidence.precision is not None:
        precision.plot(evidence.recall, evidence.precision, **mark)
    precision.set(title="Precision–recall curve", xlabel="Recall", ylabel="Precision")
    for axes in (roc, precision):
        axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside lower center", ncols=3)
    return address(figure)
