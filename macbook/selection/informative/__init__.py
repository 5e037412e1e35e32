"""Choosing the queries that are expected to reveal most about the pool's own labels."""
