"""Scoring translations on a set of test scripts in TransCoder's layout."""
