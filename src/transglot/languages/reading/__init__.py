"""What the readers share. A reader turns source text into IR with exactly its meaning, or refuses."""
