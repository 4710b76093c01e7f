"""Results in, Plotly figures out. Private: use the names in `mdidm`."""
