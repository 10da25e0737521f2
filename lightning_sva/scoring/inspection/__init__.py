"""Any model as the unit analyses see it, and their findings as tidy results."""
