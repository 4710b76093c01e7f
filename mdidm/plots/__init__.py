"""A Plotly figure for each result of `mdidm.analysis`, under the same name."""

__all__: list[str] = []
