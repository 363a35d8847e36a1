"""Numerical methods that several features share: searches, slopes and metrics."""
