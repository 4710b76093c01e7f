"""The view as an anywidget, which Jupyter and marimo show."""

from mdidm._view._assets import script, style

try:
    import anywidget
    import traitlets
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "Showing a picture in a notebook needs anywidget, which the extra `notebook` installs. "
        "Its to_html() works without."
    ) from error


class Widget(anywidget.AnyWidget):  # type: ignore[misc]
    """Both traits are JSON text: what the view starts from, and its state as it changes."""

    _esm = f"{script()}export default {{ render: mdidm.notebook }};\n"
    _css = style()

    scene = traitlets.Unicode().tag(sync=True)
    state = traitlets.Unicode().tag(sync=True)
