"""The lessons: written here, computed ahead, and shown by the player in assets/lessons."""

from mdidm._lessons._site import LESSONS, SITE_FILES, site_file

__all__ = ["LESSONS", "SITE_FILES", "site_file"]
