"""Numbers in, numbers out: the likely ranges (95% intervals) and tests behind every score and comparison.

Example:
    >>> round(ek.stats.pass_rate([[1]] * 17 + [[0]] * 3).low, 2)
    0.64
"""

from evalkit.stats.attempts import pass_at_k, pass_hat_k
from evalkit.stats.corrected import corrected_rate
from evalkit.stats.differences import paired
from evalkit.stats.rates import pass_rate
from evalkit.stats.resampling import bootstrap

__all__ = ["bootstrap", "corrected_rate", "paired", "pass_at_k", "pass_hat_k", "pass_rate"]
