"""The networks, in Keras, and their training. This is the only package that imports TensorFlow.

Its subpackages load TensorFlow, which takes seconds. `training` does so only when a member starts.
"""
