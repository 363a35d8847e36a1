"""A chart as an image, as CSV, or as bytes for the browser. Nothing here needs torch."""
