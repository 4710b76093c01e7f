"""The parts of the Accuracy and cost page."""
