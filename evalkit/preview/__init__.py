"""How cases and a workload are shown and checked before any run."""
