"""The app's shared parts: settings, widgets, jobs and the frame of every page."""

__all__: list[str] = []
