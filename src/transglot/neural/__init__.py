"""The neural engine as it runs in translation: on NumPy and ONNX Runtime, without PyTorch."""
