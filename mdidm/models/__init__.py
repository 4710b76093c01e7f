"""Networks, their training and their bounds. Private: use the names in `mdidm`."""
