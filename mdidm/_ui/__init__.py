"""The app's shared parts: settings, widgets, jobs and the frame of every page."""

from mdidm._ui._network_host import HOST_HEADER, HOSTS, Hosted

__all__ = ["HOSTS", "HOST_HEADER", "Hosted"]
