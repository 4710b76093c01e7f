"""The command line. Private: use the names in `mdidm`."""
