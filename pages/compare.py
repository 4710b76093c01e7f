"""Two graphs, their distances, and the reason for each."""

from mdidm._ui.compare import adopt_linked_network, inputs, picture, views

adopt_linked_network()
pair, names, depth = inputs()
if answer := picture(pair, names, depth):
    views(answer)
