from collections import Counter
from math import comb


def adjusted_rand_index(first, second):
    def pairs(labels):
        return sum(comb(size, 2) for size in Counter(labels).values())

    by_chance = pairs(first) * pairs(second) / comb(len(first), 2)
    return (pairs(zip(first, second, strict=True)) - by_chance) / ((pairs(first) + pairs(second)) / 2 - by_chance)
