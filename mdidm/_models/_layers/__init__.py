"""The kinds of layer, each with its neighbour law and the terms of its bound."""
