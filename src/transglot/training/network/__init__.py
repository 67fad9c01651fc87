"""The model in PyTorch. It knows nothing of objectives or of distribution."""
