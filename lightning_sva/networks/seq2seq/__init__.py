"""Encoders that bring a decoder of their own."""
