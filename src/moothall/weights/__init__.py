"""Download models' weights, and convert them to ONNX graphs."""
