"""Every stored run in order of time."""
