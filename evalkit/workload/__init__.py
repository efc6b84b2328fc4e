"""The test: prompts, graders, criteria, and the file that holds them."""
