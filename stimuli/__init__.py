"""Face-space geometry, face models, the renderer and the stimulus cache."""
