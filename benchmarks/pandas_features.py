"""Earlybell's features in plain pandas: the peer for their speed, and a check on their values.

Activity is written twice: one student at a time, as most people would, and all vectorised, which
is the fastest that pandas gets. The rest is vectorised in both. It covers tables in which every
task has a deadline and nobody was suspended or took work back, as in OULAD.
"""

import numpy as np
import pandas as pd

KEY = ["course", "student"]
TASK = ["course", "task"]
DAY = pd.Timedelta(days=1)


def decay(age, half_life):
    return 0.5 ** (age / half_life)


def span(length, half_life):
    return (1 - decay(length, half_life)) / (1 - decay(1, half_life))


def features(events, students, submissions, courses, week, activity):
    students = students[[*KEY, "enrolled", "withdrawn"]].merge(courses[["course", "start"]])
    students["cutoff"] = students.start + 7 * week * DAY
    students = students[~(students.enrolled >= students.cutoff)]
    students = students[~(students.withdrawn < students.cutoff)].copy()
    students["joined"] = students.enrolled.where(students.enrolled > students.start)
    students["joined_age"] = ((students.cutoff - students.joined.dt.floor("D")) / DAY - 1).fillna(
        1e6
    )
    students["days_in"] = np.minimum(7 * week, students.joined_age + 1)
    students["size"] = students.groupby("course").student.transform("size")

    events = events.merge(students[[*KEY, "cutoff"]])
    events = events[events.time < events.cutoff].copy()
    events["age"] = (events.cutoff - events.time.dt.floor("D")).dt.days - 1
    events["lately"] = events["count"] * decay(events.age, 14)
    kinds = events.pivot_table(["count", "lately"], KEY, "action", "sum", fill_value=0)
    shares = kinds["count"].div(kinds["count"].sum(axis=1), axis=0).add_prefix("share:")
    kinds.columns = [f"{value}:{kind}" for value, kind in kinds.columns]
    kinds = kinds.join(shares)

    table = per_enrolment(activity(events, students, week), students)
    table = table.join(materials(events, students))
    table = table.join(work(submissions, students)).join(kinds)
    return table.fillna(dict.fromkeys([*kinds, "work_ahead", *table.filter(like="tasks_")], 0))


def by_student(events, students, week):
    def describe(own):
        counts = own.groupby("age")["count"].sum()
        age, share, root = counts.index.to_series(), counts / counts.sum(), np.sqrt(counts)
        joined = age[age < own.days_in.iloc[0]]
        weeks = (joined // 7).unique()
        return pd.Series(
            {
                "actions": counts.sum(),
                "active_days": len(counts),
                "days_since_joining": len(joined),
                "early_days": (age >= 7 * week).sum(),
                "days_of_14": (age < 14).sum(),
                "actions_of_14": counts[age < 14].sum(),
                "active_weeks": len(weeks),
                "recent_weeks": decay(weeks, 3).sum(),
                "recent_days": decay(age, 7).sum(),
                "latest_effort": (root * decay(age, 3)).sum(),
                "recent_effort": (root * decay(age, 7)).sum(),
                "effort": (root * decay(age, 21)).sum(),
                "entropy": -(share * np.log2(share)).sum(),
                "per_day": counts.median(),
                "gap": age.diff().dropna().median(),
                "days_silent": age.min(),
            }
        )

    events = events[[*KEY, "age", "count"]].merge(students[[*KEY, "days_in"]])
    return events.groupby(KEY).apply(describe)


def activity(events, students, week):
    days = events.groupby([*KEY, "age"], as_index=False)["count"].sum()
    days = days.merge(students[[*KEY, "days_in"]])
    share = days["count"] / days.groupby(KEY)["count"].transform("sum")
    root, joined = np.sqrt(days["count"]), days.age < days.days_in
    days["week"] = days.age // 7
    new_week = ~days.duplicated([*KEY, "week"]) & joined
    sums = {
        "actions": days["count"],
        "active_days": 1,
        "days_since_joining": joined,
        "early_days": days.age >= 7 * week,
        "days_of_14": days.age < 14,
        "actions_of_14": days["count"] * (days.age < 14),
        "active_weeks": new_week,
        "recent_weeks": new_week * decay(days.week, 3),
        "recent_days": decay(days.age, 7),
        "latest_effort": root * decay(days.age, 3),
        "recent_effort": root * decay(days.age, 7),
        "effort": root * decay(days.age, 21),
        "entropy": -share * np.log2(share),
    }
    grouped = days.assign(**sums, gap=days.groupby(KEY).age.diff()).groupby(KEY)
    return (
        grouped[list(sums)]
        .sum()
        .assign(
            per_day=grouped["count"].median(),
            gap=grouped.gap.median(),
            days_silent=grouped.age.min(),
        )
    )


def per_enrolment(totals, students):
    table = students.set_index(KEY)[["days_in"]].join(totals)
    table = table.fillna(dict.fromkeys(totals.columns.drop(["gap", "days_silent"]), 0))
    longest = table.groupby("course")[["gap", "days_silent"]].transform("max")
    weeks_in = np.ceil(table.days_in / 7)
    return table.assign(
        gap=table.gap.fillna(2 * longest.gap),
        days_silent=table.days_silent.fillna(np.fmax(table.days_in, longest.days_silent + 1)),
        recent_weeks=table.recent_weeks / span(weeks_in, 3),
        recent_days=table.recent_days / span(table.days_in, 7),
        latest_effort=table.latest_effort / span(table.days_in, 3),
        recent_effort=table.recent_effort / span(table.days_in, 7),
        effort=table.effort / span(table.days_in, 21),
        long_silence=lambda t: beyond_median(np.minimum(t.days_silent, t.days_in)),
        week_share=table.active_weeks / weeks_in,
        day_share=table.days_since_joining / table.days_in,
    )


def beyond_median(silence):
    return ((silence - silence.groupby("course").transform("median") - 2) / 12).clip(0, 1)


def materials(events, students):
    opened = events.groupby([*KEY, "item"], as_index=False).agg(
        first_age=("age", "max"), last_age=("age", "min"), visits=("count", "sum")
    )
    opened = opened.merge(students[[*KEY, "size", "joined_age"]])
    opened["warmth"] = decay(opened.last_age, 7)
    items = opened.groupby(["course", "item"], as_index=False).agg(
        reach=("student", "size"),
        in_use=("warmth", "sum"),
        size=("size", "first"),
        item_age=("first_age", "mean"),
        item_last_age=("last_age", "mean"),
    )
    items[["reach", "in_use"]] = items[["reach", "in_use"]].div(items.pop("size"), axis=0)
    items["recent"] = items.reach * decay(items.item_age, 7)
    items["core"] = items.reach >= 0.5
    weights = ["reach", "recent", "core", "in_use"]

    offered = students[["course", "joined_age"]].drop_duplicates().merge(items)
    offered = offered[offered.item_age <= offered.joined_age]
    offered = offered.groupby(["course", "joined_age"], as_index=False)[weights].sum()
    offered = students[[*KEY, "joined_age"]].merge(offered).set_index(KEY)

    opened = opened.merge(items)
    opened = opened[opened.item_age <= opened.joined_age]
    means = {
        "material_age": opened.reach * opened.item_age,
        "opening_delay": opened.reach * (opened.item_age - opened.first_age),
        "lingering": opened.reach * (opened.item_last_age - opened.last_age),
        "revisits": opened.reach * np.log(opened.visits),
    }
    opened = opened.assign(
        **means,
        in_use=opened.in_use * opened.warmth,
        one=1,
        back=opened.first_age > opened.last_age,
    )
    got = (
        opened.groupby(KEY)[[*weights, *means, "warmth", "one", "back"]]
        .sum()
        .reindex(offered.index)
    )
    table = got[list(means)].div(got.reach, axis=0)
    worst = table.groupby("course")[["material_age", "opening_delay"]].transform("max") + 1
    table["return_share"] = got.back / got.one
    got = got.fillna(0)
    return table.fillna(worst).assign(
        items_opened=got.one,
        recent_items=got.warmth,
        coverage=got.reach / offered.reach,
        recent_coverage=got.recent / offered.recent,
        current_coverage=got.in_use / offered.in_use,
        core_opened=got.core,
        core_items=offered.core,
    )


def centred_rank(rows, column):
    by_task = rows.groupby(TASK)[column]
    return (by_task.rank() - 0.5) / by_task.transform("count") - 0.5


def work(submissions, students):
    rows = submissions[~submissions.excused].merge(students[[*KEY, "cutoff", "joined", "size"]])
    rows["done"], rows["owed"] = rows.submitted < rows.cutoff, rows.due <= rows.cutoff
    before_joining = rows.due < rows.joined
    rows["score"] = rows.score.where(rows.done & (rows.due < rows.cutoff))
    rows["in_hand"] = ((rows.due - rows.submitted) / DAY).where(
        rows.done & rows.owed & ~before_joining
    )
    rows = rows[rows.done | (rows.owed & ~before_joining)].copy()
    rows["share_done"] = rows.groupby(TASK).done.transform("sum") / rows["size"]
    rows["owed_done"] = rows.groupby(TASK).done.transform("mean")
    rows = rows[rows.owed_done > 0].copy()

    usual_weight = rows.weight.where(rows.owed).groupby(rows.course).transform("mean")
    importance = ((rows.weight / usual_weight).fillna(1) + 0.1).clip(0, 10)
    stake = importance * decay(((rows.cutoff - rows.due) / DAY).clip(0), 28)
    rows["stake"] = stake * rows.owed * rows.owed_done**2
    rows["mark_stake"] = stake.where(rows.score.notna())
    rows["late"] = (rows.in_hand < 0).astype(float).where(rows.in_hand.notna())
    rows["late"] = rows.late.where(rows.groupby(TASK).late.transform("mean") < 0.5)
    marks = rows.groupby(TASK).score
    lead = (rows.score - marks.transform("mean")) / (
        marks.transform("std", ddof=0) + marks.transform("max") / 20
    )
    table = (
        rows.assign(
            missed=rows.owed & ~rows.done,
            missed_stake=rows.stake * ~rows.done,
            in_hand=rows.in_hand.clip(-14, 14),
            promptness=centred_rank(rows, "in_hand"),
            ahead=(rows.done & ~rows.owed) * rows.share_done,
            mark_rank=centred_rank(rows, "score") * rows.mark_stake,
            mark_lead=lead * rows.mark_stake,
        )
        .groupby(KEY)
        .agg(
            tasks_owed=("owed", "sum"),
            tasks_done=("done", "sum"),
            tasks_missed=("missed", "sum"),
            tasks_late=("late", "sum"),
            tasks_timed=("late", "count"),
            tasks_marked=("score", "count"),
            missed_share=("missed_stake", "sum"),
            stake=("stake", "sum"),
            late_share=("late", "mean"),
            days_in_hand=("in_hand", "mean"),
            promptness=("promptness", "mean"),
            work_ahead=("ahead", "sum"),
            mean_mark=("score", "mean"),
            mark_rank=("mark_rank", "sum"),
            mark_lead=("mark_lead", "sum"),
            mark_stake=("mark_stake", "sum"),
        )
    )
    table["missed_share"] /= table.pop("stake")
    table[["mark_rank", "mark_lead"]] = table[["mark_rank", "mark_lead"]].div(
        table.pop("mark_stake"), axis=0
    )
    return table
