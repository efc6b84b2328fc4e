"""Fresh cases from a template, with seeded values and a computed answer, so that there is nothing to memorise."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from random import Random
from typing import Any

from evalkit.api.cases import Cases, load_cases
from evalkit.arguments import whole_number
from evalkit.errors import EvalkitError
from evalkit.placeholders import PLACEHOLDER, placeholder_names
from evalkit.probes.variant_runs import seeded
from evalkit.types import CORE_COLUMNS, as_text, fold_header
from evalkit.wording import clip, count, did_you_mean
from evalkit.workload.spec import as_list
from evalkit.workload.tool_results import snapshot

_MISSES_IN_A_ROW = 2_000


def from_template(
    template: str | Sequence[str],
    values: Mapping[str, Sequence[Any] | Callable[[Random], Any]],
    answer: Callable[..., Any],
    *,
    n: int = 20,
    seed: int = 0,
) -> Cases:
    """Make `n` different cases by filling a template's `{{ placeholders }}`, or those of several templates.

    Each of `values` is a list or range to draw from, or a function of a `random.Random`. `answer` is given the values
    that it names and returns the expected answer, or None to reject them. Each value becomes a column.

    Example:
        >>> values = {"boxes": range(2, 9), "pens": range(10, 50)}
        >>> template = "How many pens are in {{ boxes }} boxes of {{ pens }}?"
        >>> cases = ek.probes.from_template(template, values, lambda boxes, pens: boxes * pens)
        >>> len(cases), cases[0].expected == cases[0].fields["boxes"] * cases[0].fields["pens"]
        (20, True)
    """
    templates = as_list(template)
    _check(templates, values)
    n = whole_number("n", n)
    sources = {name: _source(name, given) for name, given in values.items()}
    needed, chance = _needed_by(answer, values), seeded(seed, "template")
    rows: dict[str, dict[str, object]] = {}
    misses = 0
    while len(rows) < n:
        drawn = {name: source(chance) for name, source in sources.items()}
        shown = {name: _as_written(value) for name, value in drawn.items()}
        text = _filled(chance.choice(templates), shown)
        expected = _answer_to(answer, {parameter: drawn[name] for parameter, name in needed.items()})
        misses += 1
        if expected is not None and text not in rows:
            rows[text], misses = {"input": text, "expected": expected, **shown}, 0
        elif expected is not None and rows[text]["expected"] != expected:
            raise EvalkitError(
                f"'{clip(text)}' has two answers. Show every value that the answer uses in the template."
            )
        elif misses > _MISSES_IN_A_ROW:
            raise EvalkitError(
                f"These values gave only {count(len(rows), 'different case')} with an answer, not {n:,}. "
                "Widen the values or lower n, and check that the answer function returns something."
            )
    about = {"source": f"generated from a template with seed {seed}", "labelled_by": "computed"}
    # Values called a and b are not options, and one called "test id" is not the id.
    columns = {"input": "input", "expected": "expected", "id": None, "choices": None}
    return load_cases(list(rows.values()), columns=columns, about=about)


def _check(templates: Sequence[str], values: object) -> None:
    if not templates or not all(isinstance(text, str) and placeholder_names(text) for text in templates):
        raise EvalkitError("A template is text with placeholders, such as 'What is {{ a }} + {{ b }}?'.")
    if not isinstance(values, Mapping):
        raise EvalkitError("Give the values by name, as in {'a': range(100), 'name': ['Ada', 'Bo']}.")
    for name in values:
        if fold_header(str(name)) in CORE_COLUMNS:
            raise EvalkitError(f"A value can't be called '{name}', which is a column of every case. Rename it.")
    for name in (name for text in templates for name in placeholder_names(text) if name not in values):
        raise EvalkitError(f"The template uses {{{{ {name} }}}}, which has no values. {did_you_mean(name, values)}")


def _source(name: str, given: object) -> Callable[[Random], object]:
    if callable(given):
        return given
    if isinstance(given, set | frozenset):
        given = sorted(given, key=repr)  # A set's own order differs from one process to the next.
    options = given.tolist() if hasattr(given, "tolist") else given
    if isinstance(options, str) or not isinstance(options, Sequence) or not options:
        raise EvalkitError(f"The values of '{name}' must be a list or range with something in it, or a function.")
    return lambda chance: chance.choice(options)


def _as_written(value: object) -> object:
    """A price of 12.50 keeps its last zero."""
    return str(value) if isinstance(value, Decimal) else snapshot(value)


def _needed_by(answer: Callable[..., Any], values: Mapping[str, object]) -> dict[str, str]:
    """Which value each parameter gets. `unit_price` stands for "Unit price", which no parameter can be called."""
    if not callable(answer):
        raise EvalkitError("The answer must be a function of the values, such as lambda a, b: a + b.")
    parameters = inspect.signature(answer).parameters.values()
    if any(parameter.kind == parameter.VAR_KEYWORD for parameter in parameters):
        return {name: name for name in values}
    folded = {fold_header(str(name)): name for name in values}
    needed = {}
    for parameter in parameters:
        name = parameter.name if parameter.name in values else folded.get(fold_header(parameter.name))
        if name is not None:
            needed[parameter.name] = name
        elif parameter.default is parameter.empty:
            hint = did_you_mean(parameter.name, values)
            raise EvalkitError(f"The answer function takes '{parameter.name}', which has no values. {hint}")
    return needed


def _filled(template: str, drawn: Mapping[str, object]) -> str:
    return PLACEHOLDER.sub(lambda found: as_text(drawn.get(found[1].strip(), found[0])), template)


def _answer_to(answer: Callable[..., Any], drawn: Mapping[str, object]) -> object:
    try:
        result = _as_written(answer(**drawn))
    except Exception as error:
        raise EvalkitError(
            f"The answer function raised {type(error).__name__}: {error}, for {clip(repr(drawn), 200)}. "
            "Have it return None for values that make no sense."
        ) from error
    # 0.1 * 3 is 0.30000000000000004, which no right reply would match.
    return float(f"{result:.14g}") if isinstance(result, float) else result
