"""What the commands that need the database say about their settings."""

import pytest

from hakari.db.database import Database, parse_url
from hakari.server.installed import place_of


@pytest.mark.parametrize(
    ("variable", "value", "said"),
    [
        ("HAKARI_PUBLIC_URL", "tests.example.org", "such as https://tests.example.org"),
        ("HAKARI_PUBLIC_URL", "https://example.org/hakari", "with no path"),
        ("HAKARI_TRUSTED_PROXIES", "10.0.0.5,nginx", '"nginx" is neither an address'),
        ("HAKARI_LOG_LEVEL", "warn", "'warning'"),
    ],
)
def test_an_unusable_setting_says_what_to_type(
    hakari, monkeypatch, tmp_path, variable, value, said
):
    monkeypatch.setenv("HAKARI_DATA_DIR", str(tmp_path))
    monkeypatch.setenv(variable, value)
    refused = hakari("token", "create", "head")
    assert refused.status == 1
    assert variable in refused.err
    assert said in refused.err


def test_a_database_is_named_without_its_password():
    url = parse_url("postgres://hakari:secret@db.example.org/school?password=secret")
    assert place_of(Database(url)) == "postgresql://db.example.org/school"
