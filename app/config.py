"""Settings, each read from the environment as HAKARI_ and its name in capitals."""

from pathlib import Path

from platformdirs import user_data_path
from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="HAKARI_", env_ignore_empty=True)

    data_dir: Path = Field(default_factory=lambda: user_data_path("hakari", appauthor=False))
    database_url: str | None = None
    public_url: str | None = Field(default=None, pattern=r"^https?://[^\s/]+/?$")
    auto_calibrate_answers: int = Field(default=500, ge=1)
