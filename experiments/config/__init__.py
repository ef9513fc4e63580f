"""Study and rig files: their settings, and reading them with helpful errors."""
