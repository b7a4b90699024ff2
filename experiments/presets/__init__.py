"""Experiment files that `cipherhop run` knows by name."""
