"""Learning from crowds: merge noisy answers, and choose what to ask next."""
