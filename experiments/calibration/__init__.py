"""The rig check."""
