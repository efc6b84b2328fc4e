"""What the review panel shows, as plain data."""
