"""Training: the torch networks, the recipes and their export to ONNX."""
