"""What each run would cost in production, with its failures counted."""
