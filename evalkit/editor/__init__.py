"""The grid for editing cases."""
