"""From running text or trees to an agreement corpus."""
