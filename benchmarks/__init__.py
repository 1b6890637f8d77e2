"""Timings, and the scripts behind the results that the book reads."""
