"""The layered recursion and its distances. Private: use the names in `mdidm`."""
