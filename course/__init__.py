"""Held Out: a lab course on classifying pathology reports and measuring the result honestly."""
