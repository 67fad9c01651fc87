"""Checked pairs: translations of the corpus's own functions that the checker has verified."""
