"""A small network that learns one curve under several losses: its data, training and surfaces."""
