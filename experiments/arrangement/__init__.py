"""The pair-arrangement task."""
