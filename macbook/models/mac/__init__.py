"""MAC as published, and the paper's voting baseline. Start with ``em``, beside the paper."""
