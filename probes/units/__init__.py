"""Inside a network: its states at every step, changes to them, and the analyses that rest on both."""

from probes.units.edits import Edit, Site, patch, set_to, shift, zero

__all__ = ["Edit", "Site", "patch", "set_to", "shift", "zero"]
