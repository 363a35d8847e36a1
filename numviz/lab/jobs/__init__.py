"""Training for the app's visitors: bounded, one job at a time, and outside the server's process."""
