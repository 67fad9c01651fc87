"""Checking code that works on objects, by running scripts of calls on both sides.

`cast` settles what can be called, `writing` draws scripts, `stage` runs them, `searching` looks for those
that reach every branch, `judging` compares the sides step by step, `inquiry` finds the methods at fault, and
`checking` gives the verdicts.
"""
