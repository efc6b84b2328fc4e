"""How much of a score is real? Each probe runs seeded variants of a workload beside it, and ends in a sentence."""

from evalkit.probes.drafting import harder_cases, paraphrase, translate
from evalkit.probes.injecting import injection
from evalkit.probes.memory import contamination
from evalkit.probes.options import options_only, shuffled_options
from evalkit.probes.prompting import examples, wording
from evalkit.probes.rewording import rewritten, typos
from evalkit.probes.saturating import saturation
from evalkit.probes.templating import from_template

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
