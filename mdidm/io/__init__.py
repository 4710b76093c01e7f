"""Readers and writers. Private: use the names in `mdidm`."""
