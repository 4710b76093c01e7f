"""Two graphs, their distances, and the reason for each."""

from mdidm._ui.compare import inputs, picture, views

views(picture(inputs()))
