"""Signs and checks. A public key is never taken for a secret, whatever a token claims."""

import hmac

import _digest
import _signatures

from jwt.exceptions import InvalidAlgorithmError, InvalidKeyError, KeyMismatchError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_NAMES = ("HS256", "HS384", "HS512", "RS256", "RS384", "RS512", "ES256", "ES384", "ES512")
_CURVE_BITS = {"ES256": 256, "ES384": 384, "ES512": 521}
_OPENSSH_STARTS = (b"ssh-rsa ", b"ssh-ed25519 ", b"ecdsa-sha2-")


def _checked(key: str | bytes, algorithm: str) -> bytes:
    if algorithm not in _NAMES:
        raise InvalidAlgorithmError("the algorithm must be one of " + ", ".join(_NAMES))
    if not key:
        raise InvalidKeyError("the key is empty")
    if not isinstance(key, (str, bytes, bytearray)):
        raise TypeError(f"the key must be text or bytes, not {type(key).__name__}")
    data = key.encode() if isinstance(key, str) else bytes(key)
    is_pem = b"-----BEGIN " in data
    # Anyone could make a token whose secret is the public key.
    is_public = (is_pem and b"PRIVATE KEY-----" not in data) or data.startswith(_OPENSSH_STARTS)
    if algorithm[0] == "H" and is_public:
        raise KeyMismatchError(f"{algorithm} needs a secret, not a public key or a certificate")
    if algorithm[0] != "H" and not is_pem:
        raise KeyMismatchError(f"{algorithm} needs the text of a key in PEM")
    return data


def _with_pair(function: "Any", signed: bytes, key: bytes, algorithm: str, *more: bytes) -> "Any":
    digest = _digest.new("sha" + algorithm[2:], signed).digest()
    try:
        return function(key, _CURVE_BITS.get(algorithm, 0), digest, *more)
    except TypeError as error:
        raise KeyMismatchError(f"the key does not suit {algorithm}: {error}") from None
    except ValueError as error:
        from _key_forms import fault_of

        fault = fault_of(key) if error.args == ("invalid key",) else None
        raise InvalidKeyError(f"invalid key: {fault}" if fault else str(error)) from None


def sign(signed: bytes, key: str | bytes, algorithm: "Any") -> bytes:
    data = _checked(key, algorithm)
    if algorithm[0] == "H":
        return hmac.digest(data, signed, "sha" + algorithm[2:])
    return bytes(_with_pair(_signatures.sign, signed, data, algorithm))


def verify(signed: bytes, key: str | bytes, algorithm: "Any", signature: bytes) -> bool:
    data = _checked(key, algorithm)
    if algorithm[0] == "H":
        return hmac.compare_digest(signature, sign(signed, data, algorithm))
    return bool(_with_pair(_signatures.verify, signed, data, algorithm, signature))
