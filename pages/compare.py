"""Two graphs, their distances, and the reason for each."""

from mdidm._ui.compare import inputs, picture, views

pair, names, depth = inputs()
if answer := picture(pair, names, depth):
    views(answer)
