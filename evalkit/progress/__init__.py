"""Making calls in front of the user, with progress and a receipt."""
