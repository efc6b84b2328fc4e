"""The column `found topic`."""

from collections import Counter
from dataclasses import replace
from numbers import Integral

from evalkit.arguments import checked_seed
from evalkit.cases.caseset import CaseSet, is_holdout
from evalkit.cases.snapshots import keep_cases
from evalkit.errors import EvalkitError
from evalkit.topics.clusters import group_centres, nearest_centre
from evalkit.topics.meaning import subject_texts, vectors_of
from evalkit.topics.names import group_names
from evalkit.wording import count

FOUND_TOPIC = "found topic"
_FEWEST_CASES = 4


def with_topics(cases: CaseSet, n: int | None, seed: int) -> CaseSet:
    """Held-out cases join the nearest group, and shape neither the groups nor their names."""
    ordered = sorted(cases, key=lambda case: (is_holdout(case), case.id))
    open_count = sum(not is_holdout(case) for case in cases)
    _check(open_count, n)
    seed = checked_seed(seed)
    texts = subject_texts(ordered)
    vectors = vectors_of(texts)
    centres = group_centres(vectors[:open_count], None if n is None else int(n), seed)
    sizes = Counter(nearest_centre(vectors[:open_count], centres).tolist())
    groups = nearest_centre(vectors, centres[[group for group, _ in sizes.most_common()]])
    members = [[texts[at] for at in range(open_count) if groups[at] == group] for group in range(len(sizes))]
    names = group_names(members)
    topics = {case.id: names[group] for case, group in zip(ordered, groups, strict=True)}
    column = cases[0].column(FOUND_TOPIC) or FOUND_TOPIC
    marked = (replace(case, fields=case.fields | {column: topics[case.id]}) for case in cases)
    found = "; ".join(f"{name} ({len(group):,})" for name, group in zip(names, members, strict=True))
    note = f"Found {count(len(names), 'topic')}, in the column '{column}': {found}."
    origin = replace(cases.origin, notes=[*cases.origin.notes, note])
    result = cases.revised(marked, origin)
    keep_cases(result)
    return result


def _check(size: int, n: object) -> None:
    if size < _FEWEST_CASES:
        raise EvalkitError(f"Finding topics takes at least {_FEWEST_CASES} cases, and there are {size}. Load more.")
    if n is not None and not (isinstance(n, Integral) and 2 <= int(n) <= size):
        raise EvalkitError(f"Can't find {n!r} topics in {size:,} cases. Give a whole number from 2 up, or none.")
