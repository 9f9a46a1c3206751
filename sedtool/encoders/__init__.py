"""Frozen pretrained models in ONNX or TFLite: from samples to embeddings and probabilities."""
