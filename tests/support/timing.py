"""Timing for the benchmarks."""

import time


def seconds(action, *arguments):
    """Processor time, which a busy machine does not inflate."""
    start = time.process_time()
    action(*arguments)
    return time.process_time() - start
