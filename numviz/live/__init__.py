"""A figure that follows its controls: its description, sweeps and scripts. It knows no host."""
