"""Matching: views and methods, verdicts, evidence and groups."""
