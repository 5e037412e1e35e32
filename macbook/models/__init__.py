"""From answers and features to a classifier."""
