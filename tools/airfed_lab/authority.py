"""A fleet's certificate authority."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from typing import NamedTuple

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from airfed.wire.identity import Identity

_AUTHORITY_NAME = "airfed fleet authority"
_AUTHORITY_LIFE = timedelta(days=30 * 365)
_CERTIFICATE_LIFE = timedelta(days=10 * 365)
# A Pi that has just booted can be behind the clock that made its certificate.
_BACKDATING = timedelta(days=30)


class Authority(NamedTuple):
    """Whoever holds `key` can let anyone into the fleet."""

    certificate: x509.Certificate
    key: ec.EllipticCurvePrivateKey

    @classmethod
    def create(cls) -> Authority:
        key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
        signs_only = x509.KeyUsage(
            digital_signature=False, content_commitment=False, key_encipherment=False,
            data_encipherment=False, key_agreement=False, key_cert_sign=True, crl_sign=True,
            encipher_only=False, decipher_only=False,
        )  # fmt: skip
        certificate = (
            _unsigned(_AUTHORITY_NAME, key, key, now, now + _AUTHORITY_LIFE)
            .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
            .add_extension(signs_only, critical=True)
            .sign(key, hashes.SHA256())
        )
        return cls(certificate, key)

    @classmethod
    def from_pem(cls, pem: bytes) -> Authority:
        key = serialization.load_pem_private_key(pem, password=None)
        assert isinstance(key, ec.EllipticCurvePrivateKey)
        return cls(x509.load_pem_x509_certificate(pem), key)

    def to_pem(self) -> str:
        return _certificate_pem(self.certificate) + _key_pem(self.key)

    def issue(
        self, login: str, hosts: tuple[str, ...] = (), now: datetime | None = None
    ) -> Identity:
        """A client's identity, or with `hosts` a broker's. Neither can pass for the other."""
        key = ec.generate_private_key(ec.SECP256R1())
        use = ExtendedKeyUsageOID.SERVER_AUTH if hosts else ExtendedKeyUsageOID.CLIENT_AUTH
        now = now or datetime.now(UTC)
        end = min(now + _CERTIFICATE_LIFE, self.certificate.not_valid_after_utc)
        builder = (
            _unsigned(login, key, self.key, now, end)
            .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
            .add_extension(x509.ExtendedKeyUsage([use]), critical=False)
        )
        if hosts:
            names = x509.SubjectAlternativeName(map(_host_name, hosts))
            builder = builder.add_extension(names, critical=False)
        return Identity(
            login=login,
            valid_until_s=int(end.timestamp()),
            authority=_certificate_pem(self.certificate),
            certificate=_certificate_pem(builder.sign(self.key, hashes.SHA256())),
            key=_key_pem(key),
        )

    def revocation_list(self, revoked: Iterable[x509.Certificate]) -> str:
        """It lasts as long as the authority, since a broker whose list has run out bars all."""
        since = self.certificate.not_valid_before_utc
        entries = [
            x509.RevokedCertificateBuilder(one.serial_number, since).build() for one in revoked
        ]
        builder = (
            x509.CertificateRevocationListBuilder(revoked_certificates=entries)
            .issuer_name(self.certificate.subject)
            .last_update(since)
            .next_update(self.certificate.not_valid_after_utc)
        )
        signed = builder.sign(self.key, hashes.SHA256())
        return signed.public_bytes(serialization.Encoding.PEM).decode()


def login_on(certificate: x509.Certificate) -> str:
    """The name that a broker knows a certificate's holder by."""
    return str(certificate.subject.get_attributes_for_oid(NameOID.COMMON_NAME)[0].value)


def _unsigned(
    name: str,
    key: ec.EllipticCurvePrivateKey,
    issuer_key: ec.EllipticCurvePrivateKey,
    now: datetime,
    end: datetime,
) -> x509.CertificateBuilder:
    issuer_id = x509.AuthorityKeyIdentifier.from_issuer_public_key(issuer_key.public_key())
    return (
        x509.CertificateBuilder()
        .subject_name(x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, name)]))
        .issuer_name(x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, _AUTHORITY_NAME)]))
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - _BACKDATING)
        .not_valid_after(end)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .add_extension(issuer_id, critical=False)
    )


def _host_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ip_address(host))
    except ValueError:
        return x509.DNSName(host)


def _certificate_pem(certificate: x509.Certificate) -> str:
    return certificate.public_bytes(serialization.Encoding.PEM).decode()


def _key_pem(key: ec.EllipticCurvePrivateKey) -> str:
    pem, pkcs8 = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    return key.private_bytes(pem, pkcs8, serialization.NoEncryption()).decode()
