"""One ask-answer-update loop, the methods that run in it, grids of runs, and statistics."""
