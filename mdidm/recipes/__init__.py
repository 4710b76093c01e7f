"""Recipes, links and saved workspaces. Private: use the names in `mdidm`."""
