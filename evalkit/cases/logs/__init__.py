"""Production logs as cases. A reader for each format gives `Span`s, and `traces` makes a row of each trace."""
