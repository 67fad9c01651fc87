"""From source files to a memory-mapped corpus."""
