"""Settings, each read from the environment as HAKARI_ and its name in capitals."""

from pathlib import Path
from typing import Annotated, Any, Literal

from platformdirs import user_data_path
from pydantic import BeforeValidator, Field, IPvAnyNetwork
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict


def _split(value: Any) -> Any:
    return value.replace(",", " ").split() if isinstance(value, str) else value


Networks = Annotated[list[IPvAnyNetwork], NoDecode, BeforeValidator(_split)]
LogLevel = Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(str.lower)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="HAKARI_", env_ignore_empty=True)

    data_dir: Path = Field(default_factory=lambda: user_data_path("hakari", appauthor=False))
    database_url: str | None = None
    public_url: str | None = Field(default=None, pattern=r"^https?://[^\s/]+/?$")
    trusted_proxies: Networks = Field(default_factory=lambda: _split("127.0.0.1,::1"))
    auto_calibrate_answers: int = Field(default=150, ge=1)
    guest_starts: int = Field(default=20_000, ge=1)
    open_test_questions: int = Field(default=1_000_000, ge=1)
    job_time_limit_seconds: int = Field(default=3600, ge=1)
    log_level: LogLevel = "info"
    metrics_token: str | None = Field(default=None, min_length=16)
