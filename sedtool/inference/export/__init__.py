"""A whole model as one ONNX graph: the feature, each network, and their average."""
