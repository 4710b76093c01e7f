"""The parts of the Accuracy page."""

__all__: list[str] = []
