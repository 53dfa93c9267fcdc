"""Why the broker cannot be reached, as "cause; cure"."""

import socket
import ssl
import time

from paho.mqtt.client import WebsocketConnectionError

from airfed.clock import utc_text
from airfed.wire.identity import Identity, expiry_warning

LOST = "the connection was lost"
UNHEARD = (
    "it lets none of this node's messages through; "
    "if AIRFED_IDENTITY was revoked, enroll the node again"
)
CLASH = (
    "an older node is connected under the same name; "
    "stop one of the two, or enroll it under a name of its own"
)

# OpenSSL's X509_V_ERR_CERT_NOT_YET_VALID and X509_V_ERR_CERT_HAS_EXPIRED.
_NOT_YET_VALID, _EXPIRED = 9, 10


def of_failure_to_connect(error: OSError) -> str:
    """The connection, or its handshake, raised this error."""
    clock = f"by this device's clock, which says {utc_text(time.time())}"
    match error:
        case ssl.SSLCertVerificationError() if error.verify_code == _NOT_YET_VALID:
            return f"its certificate is not valid yet {clock}; set the clock, or let NTP through"
        case ssl.SSLCertVerificationError() if error.verify_code == _EXPIRED:
            cure = "set the clock if it is wrong, or else run `airfed fleet renew broker`"
            return f"its certificate has expired {clock}; {cure}"
        case ssl.SSLCertVerificationError():
            cure = "check AIRFED_BROKER_URL and AIRFED_IDENTITY, and for a captive portal"
            return f"its certificate was rejected ({error.verify_message}); {cure}"
        case ssl.SSLError() | ConnectionResetError() | WebsocketConnectionError():
            return f"the handshake failed ({error}); check the URL's scheme and AIRFED_IDENTITY"
        case ConnectionRefusedError():
            return "connection refused; check that it is running, and AIRFED_BROKER_URL"
        case socket.gaierror():
            return "its name does not resolve; check the network and AIRFED_BROKER_URL"
        case _:
            return f"{error}; check the network and any firewall"


def of_hanging_up(error: str, identity: Identity | None) -> str:
    """The broker closed the connection before it had let the node in."""
    if "CERTIFICATE_REVOKED" in error:
        return "this node's certificate has been revoked; enroll the node again"
    if identity and time.time() > identity.valid_until_s:
        return expiry_warning(identity.name, identity.valid_until_s, time.time()) or ""
    if "CERTIFICATE_EXPIRED" in error or "BAD_CERTIFICATE" in error:
        return "it finds this node's certificate out of date; check the server's clock"
    return "it hung up on connecting; check the URL's scheme, and that AIRFED_IDENTITY is current"
