"""From a PyG module to a stack of operations whose depth, distance and bound are known."""
