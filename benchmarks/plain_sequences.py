"""The sequence distance in plain Python, straight from its definition. The tests use it too."""

import math
from collections import Counter, defaultdict, deque


def common_order(a, b):
    same = {place for place, (x, y) in enumerate(zip(a, b, strict=False)) if x == y}
    waiting = defaultdict(deque)
    for place, action in enumerate(b):
        if place not in same:
            waiting[action].append(place)
    partners = [
        waiting[action].popleft()
        for place, action in enumerate(a)
        if place not in same and waiting[action]
    ]
    ranks = {place: rank for rank, place in enumerate(sorted(partners))}
    common = len(same) + len(partners)
    if common < 2:
        return common
    return 1 - sum(abs(rank - ranks[place]) for rank, place in enumerate(partners)) / (
        common**2 // 2
    )


def rarities(training):
    holders = Counter(action for sequence in training for action in set(sequence))
    scale = math.log(max(len(training), 2))
    return {action: math.log(len(training) / count) / scale for action, count in holders.items()}


def distance(a, b, rarity, weights=(0.25, 0.25, 0.25, 0.25)):
    if a == b:
        return 0.0
    ones, others = set(a), set(b)
    return (
        weights[0] * (1 - len(ones & others) / len(ones | others))
        + weights[1] * (1 - common_order(a, b))
        + weights[2] * max((rarity.get(action, 1) for action in ones ^ others), default=0)
        + weights[3] * abs(len(a) - len(b)) / max(len(a), len(b))
    )


def matrix(sequences):
    rarity, rows = rarities(sequences), [[0.0] * len(sequences) for _ in sequences]
    for one, a in enumerate(sequences):
        for other in range(one):
            rows[one][other] = rows[other][one] = distance(a, sequences[other], rarity)
    return rows
