import pytest

from tutor._core.redaction import redact_secrets, register_secret_variable


@pytest.mark.parametrize(
    "variable", ["OPENAI_API_KEY", "AZURE_OPENAI_KEY", "DB_PASSWORD", "hf_token", "CLIENT_SECRET"]
)
def test_the_value_of_a_secret_variable_is_replaced_by_its_name(variable, monkeypatch):
    monkeypatch.setenv(variable, "0123456789abcdef")
    assert redact_secrets("use 0123456789abcdef").upper() == f"USE [{variable.upper()}]"


def test_other_variables_and_short_placeholders_are_left_alone(monkeypatch):
    monkeypatch.setenv("MONKEY", "0123456789abcdef")
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    monkeypatch.setenv("DB_PASSWORD", "postgres")
    monkeypatch.setenv("PARTITION_KEY", "customer_id")
    text = "none 0123456789abcdef postgres customer_id"
    assert redact_secrets(text) == text


def test_a_changed_environment_is_scanned_again(monkeypatch):
    for secret in ("sk-first-12345", "sk-second-12345"):
        assert redact_secrets(secret) == secret
        monkeypatch.setenv("SHOP_API_KEY", secret)
        assert redact_secrets(secret) == "[SHOP_API_KEY]"
    monkeypatch.delenv("SHOP_API_KEY")
    assert redact_secrets(secret) == secret


def test_a_variable_that_is_registered_after_a_scan_is_redacted(monkeypatch):
    monkeypatch.setenv("OVEN_PASSPHRASE_7", "open-sesame-1")
    assert redact_secrets("open-sesame-1") == "open-sesame-1"
    register_secret_variable("OVEN_PASSPHRASE_7")
    assert redact_secrets("open-sesame-1") == "[OVEN_PASSPHRASE_7]"
