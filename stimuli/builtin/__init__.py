"""The `builtin` face model: sculpted in code, with designed rather than measured variation.

Lengths are in mm, on the standard face of `stimuli.paint.layout`. The side with x ≥ 0 is sculpted
and then mirrored.
"""
