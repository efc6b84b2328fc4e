"""Every reply side by side: a row for each case, and a column for each prompt and model."""
