"""The embedded model: real inference on this computer's processor, with no key."""

from evalkit.models.local.naming import DEFAULTS, SETTINGS, check_settings, shown_name, source_of
from evalkit.models.local.weights import weights_of

__all__ = ["DEFAULTS", "SETTINGS", "check_settings", "shown_name", "source_of", "weights_of"]
