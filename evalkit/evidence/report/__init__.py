"""The report in every export."""
