"""Finding the answer in a reply. Every pattern here takes time in proportion to the text."""
