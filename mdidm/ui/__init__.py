"""The app's shared parts. Private: use the names in `mdidm`."""
