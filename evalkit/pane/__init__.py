"""One reply on screen, and the keys that grade, tag and correct it. The review and the grid both use it."""
