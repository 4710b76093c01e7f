"""Graphs, their features, generators and perturbations. Private: use the names in `mdidm`."""
