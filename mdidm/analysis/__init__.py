"""Studies built on distances. Private: use the names in `mdidm`."""
