"""Theories of face perception, as simulations and as models of the data."""
