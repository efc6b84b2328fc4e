"""Templates, charts and widgets."""
