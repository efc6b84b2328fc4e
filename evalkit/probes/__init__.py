"""How much of a score is real? Each probe runs seeded variants of a workload beside it, and ends in a sentence.

A probe's `**options` are `run`'s: `attempts`, `draw`, `concurrency`, `runs_dir`, and `max_cost` for all its runs.
"""

from evalkit.probes.case_templates import from_template
from evalkit.probes.input_variants import rewritten, typos
from evalkit.probes.memorisation import contamination
from evalkit.probes.multiple_choice import options_only, shuffled_options
from evalkit.probes.prompt_injection import injection
from evalkit.probes.prompt_variants import examples, wording
from evalkit.probes.saturated_cases import saturation
from evalkit.probes.writer import harder_cases, paraphrase, translate

__all__ = [
    "contamination",
    "examples",
    "from_template",
    "harder_cases",
    "injection",
    "options_only",
    "paraphrase",
    "rewritten",
    "saturation",
    "shuffled_options",
    "translate",
    "typos",
    "wording",
]
