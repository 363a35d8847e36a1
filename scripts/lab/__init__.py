"""The scripts behind docs/lab-results.md."""
