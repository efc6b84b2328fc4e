"""The page for a manager, with which a ranking's or a comparison's export opens."""
