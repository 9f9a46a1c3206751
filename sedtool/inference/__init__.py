"""Run stored models on ONNX Runtime. Nothing here imports TensorFlow."""
