"""The image formats, apart from `image` so that naming them does not load matplotlib."""

IMAGE_TYPES = {"png": "image/png", "svg": "image/svg+xml", "pdf": "application/pdf"}
DPI = 200
