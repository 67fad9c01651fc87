"""Translate code among Python, Java and C++."""
