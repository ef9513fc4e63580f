"""Showing things at known times, on any `Screen`."""
