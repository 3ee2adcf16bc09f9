"""Measure how well tables, figures and page layout are read from academic PDFs."""

import os

# onnxruntime reports usage to its maker unless this is set before it loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
