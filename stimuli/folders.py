"""Where the program keeps what it can make again."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """`FACESPACE_CACHE` if it is set, else the platform's cache folder for this user."""
    chosen = os.environ.get("FACESPACE_CACHE")
    return Path(chosen) if chosen else platformdirs.user_cache_path("facespace", appauthor=False)
