"""Running, logging and resuming a session of any task."""
