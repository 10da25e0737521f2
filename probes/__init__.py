"""Frozen layers to findings. Nothing here knows the project's own networks, so it serves any model."""
