"""Figures of claims, lab results and a visitor's own data."""
