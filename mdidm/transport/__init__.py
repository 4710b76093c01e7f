"""Optimal transport on plain arrays. Private: use the names in `mdidm`."""
