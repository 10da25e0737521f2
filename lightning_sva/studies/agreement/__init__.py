"""The analysis of the agreement study (Bansal, Bhatt & Agarwal 2021)."""
