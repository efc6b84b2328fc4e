"""The review panel. Python holds its state and draws it; the browser only passes on keys and clicks."""
