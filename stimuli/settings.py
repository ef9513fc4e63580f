"""The settings that decide how a face looks. Light to import: configs are checked against it."""

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field

MAX_SIDE_PX = 4096  # of one face image


class Settings(BaseModel):
    """A frozen group of settings that refuses unknown keys and non-finite numbers."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    def changed(self, **settings: object) -> Self:
        """A copy with these settings replaced. Unlike `model_copy`, it validates them."""
        return self.model_validate(self.model_dump() | settings)


class Faces(Settings):
    """Which face model to draw, and its pose, light and background."""

    model: Literal["builtin", "ict", "bfm"] = "builtin"
    path: Path | None = None
    yaw_deg: float = Field(default=0, ge=-45, le=45)
    pitch_deg: float = Field(default=0, ge=-30, le=30)
    light_azimuth_deg: float = Field(default=0, ge=-90, le=90)
    light_elevation_deg: float = Field(default=20, ge=-90, le=90)
    background: int = Field(default=128, ge=0, le=255)
