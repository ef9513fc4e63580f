"""The only part of facespace that imports PsychoPy."""
