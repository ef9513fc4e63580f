"""Information maximisation in face processing, after Bartlett."""
