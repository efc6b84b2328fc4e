"""A workload file may be someone else's: what it would do on this computer, and whether its user has agreed."""
