"""CMAC's label prior: a Bayesian classifier on kernel features. Chapter 9 derives it."""
