"""From cells to answers: a table in any layout becomes a :class:`Part`."""
