"""Something that answers a query: simulated annotators, or a recorded crowd replayed."""
