"""The lessons' slow results, through the app's cache, so that all tests compute each once."""

from mdidm._ui import _jobs
from mdidm._ui.lessons._lesson import Job


def result(function, argument):
    return _jobs.cached(Job("", function, argument).inputs, lambda: function(argument))
