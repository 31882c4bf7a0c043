"""Serving the app on the local network. Browsers allow microphone access only over HTTPS."""

import ipaddress
import ssl

lazy import ifaddr
lazy import segno
lazy import trustme

from ..errors import NearvoiceError
from ..extras import require_extra

require_extra("lan", "ifaddr", "segno", "trustme")

_VIRTUAL_ADAPTER_PREFIXES = ("docker", "br-", "veth", "virbr", "vmnet", "tun", "utun")


def get_lan_address() -> str:
    """Return a private IPv4 address of this computer, preferring physical adapters."""
    adapters = sorted(
        ifaddr.get_adapters(),
        key=lambda adapter: adapter.nice_name.startswith(_VIRTUAL_ADAPTER_PREFIXES),
    )
    for adapter in adapters:
        for address in (ipaddress.ip_address(str(ip.ip)) for ip in adapter.ips if ip.is_IPv4):
            if address.is_private and not address.is_loopback and not address.is_link_local:
                return str(address)
    raise NearvoiceError("this computer is not on a private network. Join one, or give --host")


def create_ephemeral_tls_context(host: str) -> ssl.SSLContext:
    """Return a server context for `host`. The CA's key is discarded, so it signs nothing else."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    trustme.CA().issue_cert(host).configure_cert(context)
    return context


def print_qr_code(url: str) -> None:
    """Print `url` as a QR code on standard output."""
    segno.make_qr(url).terminal(compact=True)
