"""The neural engine as it runs in translation: on NumPy and ONNX Runtime, without PyTorch."""

import os

# ONNX Runtime's official builds report to Microsoft unless this is set before they load.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
