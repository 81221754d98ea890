"""What tells this board from others that run the same image: its serial number, and its own key.

identity.make_key("/data/key.pem")
print(identity.certificate_request("/data/key.pem"))
"""

import errno

import _lions_identity

from lions._saving import save

_NAMES_MAX = 16
_ATTRIBUTES = ("C", "ST", "L", "O", "OU", "serialNumber", "CN")  # from the widest
_ATTRIBUTE_CHARACTERS_MAX = 64
_HOST_CHARACTERS = "abcdefghijklmnopqrstuvwxyz0123456789-_.*"


def serial_number() -> str | None:
    """Return the hardware's serial number: None if it has none, or the system does not read it."""
    return _lions_identity.serial_number() or None


def _contents(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def make_key(keyfile: str) -> bool:
    """Make a private key on P-256, unless the file exists. Return whether it made one.

    After a power cut, the file is either whole or absent.
    """
    try:
        open(keyfile, "rb").close()
    except OSError as error:
        if error.errno != errno.ENOENT:
            raise
        save(keyfile, _lions_identity.make_key())
        return True
    return False


def _attribute(kind: str, value: str) -> str:
    """With every byte escaped, so that a comma or an equals sign stays text."""
    if not 1 <= len(value) <= _ATTRIBUTE_CHARACTERS_MAX or min(value) < " ":
        raise ValueError(f"{kind} must be 1 to {_ATTRIBUTE_CHARACTERS_MAX} printable characters")
    if kind == "C" and not (len(value.encode()) == 2 and value.isalpha()):
        raise ValueError(f"C must be a country's two letters, unlike {value!r}")
    if kind == "serialNumber" and not all(
        each in " '()+,-./:=?" or (each < "~" and each.isalnum()) for each in value
    ):
        raise ValueError("serialNumber may have only ASCII letters, digits, spaces and '()+,-./:=?")
    return kind + "=" + "".join(f"\\{byte:02X}" for byte in value.encode())


def _alternative_name(name: str) -> str | bytes:
    if ":" in name or name.replace(".", "").isdigit():
        import ipaddress

        return ipaddress.ip_address(name).packed
    if not 1 <= len(name) <= 253 or not name.isascii() or name.lower().strip(_HOST_CHARACTERS):
        raise ValueError(f"{name!r} is neither a host's name in ASCII nor an IP address")
    return name


def certificate_request(
    keyfile: str,
    common_name: str | None = None,
    *,
    subject: dict[str, str] | None = None,
    names: list[str] | tuple[str, ...] = (),
) -> str:
    """Return a PKCS #10 request, as PEM. The default common name is the app's first host name.

    `subject` may add C, ST, L, O, OU and serialNumber. `names` has up to 16 host names and IP
    addresses, which a server's certificate needs.
    """
    attributes = {"CN": _lions_identity.hostname()} | (subject or {})
    if common_name is not None:
        attributes["CN"] = common_name
    for kind in attributes:
        if kind not in _ATTRIBUTES:
            raise ValueError(f"a subject may have {', '.join(_ATTRIBUTES)}, but not {kind!r}")
    if isinstance(names, str) or len(names) > _NAMES_MAX:
        raise ValueError(f"names must be a list of at most {_NAMES_MAX}")
    text = ",".join(
        _attribute(kind, attributes[kind]) for kind in _ATTRIBUTES if kind in attributes
    )
    return _lions_identity.request(_contents(keyfile), text, [_alternative_name(n) for n in names])


def install_certificate(certfile: str, chain: str | bytes, keyfile: str) -> None:
    """Replace the file by this chain, safely. Raise ValueError if the chain is not for the key."""
    import tls

    data = chain.encode() if isinstance(chain, str) else bytes(chain)
    tls.SSLContext(tls.PROTOCOL_TLS_CLIENT).load_cert_chain(data, _contents(keyfile))
    save(certfile, data)
