"""The typed tree that every reader makes and every writer prints, and the operations that it can name."""
