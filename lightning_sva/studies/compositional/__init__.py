"""The compositional study: systems by splits."""
