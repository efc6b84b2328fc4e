"""Stand-ins for a machine in trouble, applied inside a child process."""


def limit_file_size():
    """The system refuses to grow any file past 6 kB, as it does when the disk is full."""
    import resource

    resource.setrlimit(resource.RLIMIT_FSIZE, (6000, 6000))
