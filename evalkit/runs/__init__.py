"""The runner, the store and the record."""
