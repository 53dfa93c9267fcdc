"""The outputs' settings. An address may hold a secret, so no message quotes one."""

from functools import partial
from typing import Annotated
from urllib.parse import SplitResult, urlsplit

from pydantic import Field, PlainValidator
from pydantic_settings import NoDecode

from airfed.errors import InputError
from airfed.settings import Settings


def _parse_url(scheme: str, form: str, text: str) -> SplitResult:
    text = text.strip()
    try:
        url = urlsplit(text)
        is_usable = url.scheme in (scheme, f"{scheme}s") and url.hostname and url.port != 0
        (url.hostname or "").encode("idna")
    except ValueError:
        is_usable = False
    if not (is_usable and text.isascii() and text.isprintable() and " " not in text):
        raise InputError(f"write it as {form}, with any odd sign escaped, as %40 is for @")
    if scheme == "mqtt" and (url.path.strip("/") or url.query or url.fragment):
        raise InputError(f"write it as {form}, with any / ? # in the password escaped")
    return url


_Webhook = PlainValidator(partial(_parse_url, "http", "https://HOST/PATH"))
_Broker = PlainValidator(partial(_parse_url, "mqtt", "mqtt://USER:PASSWORD@HOST:1883"))


class WebhookSettings(Settings):
    """An alert has to last `alert_after_seconds` to be sent, and so does its end."""

    webhook_url: Annotated[SplitResult | None, NoDecode, _Webhook] = Field(default=None, repr=False)
    alert_after_seconds: float = Field(default=180, ge=0, le=86_400)


class HomeAssistantSettings(Settings):
    """The broker is the home's own, not the fleet's."""

    homeassistant_url: Annotated[SplitResult | None, NoDecode, _Broker] = Field(
        default=None, repr=False
    )
