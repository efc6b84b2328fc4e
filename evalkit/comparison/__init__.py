"""Two runs side by side, rankings of many, and their history."""
