"""The competitive Hebbian networks of Wallis (2013)."""
