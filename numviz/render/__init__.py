"""A chart as an image, as CSV or as a Plotly figure. Nothing here needs torch."""
