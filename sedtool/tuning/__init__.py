"""Choose detection settings and recipes by how well they score."""
