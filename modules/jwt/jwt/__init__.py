"""JSON Web Tokens (RFC 7519), by PyJWT's names.

token = jwt.encode({"user": 7, "exp": time.time() + 3600}, secret)
claims = jwt.decode(token, secret, algorithms=["HS256"])
"""

import binascii
import json
import time

from jwt import _algorithms
from jwt import exceptions as exceptions
from jwt.exceptions import DecodeError as DecodeError
from jwt.exceptions import ExpiredSignatureError as ExpiredSignatureError
from jwt.exceptions import ImmatureSignatureError as ImmatureSignatureError
from jwt.exceptions import InvalidAlgorithmError as InvalidAlgorithmError
from jwt.exceptions import InvalidAudienceError as InvalidAudienceError
from jwt.exceptions import InvalidIssuerError as InvalidIssuerError
from jwt.exceptions import InvalidKeyError as InvalidKeyError
from jwt.exceptions import InvalidSignatureError as InvalidSignatureError
from jwt.exceptions import InvalidTokenError as InvalidTokenError
from jwt.exceptions import PyJWTError as PyJWTError

_TIMES = ("exp", "nbf", "iat")


def _to_base64(data: bytes) -> bytes:
    return binascii.b2a_base64(data).rstrip(b"=\n").replace(b"+", b"-").replace(b"/", b"_")


def _from_base64(part: bytes) -> bytes:
    standard = part.replace(b"-", b"+").replace(b"_", b"/") + b"=" * (-len(part) % 4)
    return binascii.a2b_base64(standard)


def _pack(fields: dict[str, object]) -> bytes:
    return _to_base64(json.dumps(fields, separators=(",", ":"), allow_nan=False).encode())


def _refuse_constant(name: str) -> None:
    """A token whose `exp` is NaN would never expire."""
    raise ValueError(name)


def _unpack(part: bytes) -> dict[str, object]:
    try:
        fields = json.loads(_from_base64(part).decode(), parse_constant=_refuse_constant)
    except (ValueError, RecursionError):
        raise DecodeError("a part of the token is not JSON in base64")
    if not isinstance(fields, dict):
        raise DecodeError("a part of the token is not a JSON object")
    return fields


def encode(
    payload: dict[str, object],
    key: str | bytes,
    algorithm: str = "HS256",
    headers: dict[str, object] | None = None,
) -> str:
    """`exp`, `nbf` and `iat` are seconds since 1970, or datetimes."""
    claims = dict(payload.items())
    for name in _TIMES:
        if timestamp := getattr(claims.get(name), "timestamp", None):
            claims[name] = int(timestamp())
    header: dict[str, object] = {"typ": "JWT"}
    header.update(headers or {})
    header["alg"] = algorithm
    signed = _pack(header) + b"." + _pack(claims)
    return (signed + b"." + _to_base64(_algorithms.sign(signed, key, algorithm))).decode()


def _seconds(claims: dict[str, object], name: str, default: float) -> float:
    value = claims.get(name, default)
    if not isinstance(value, (int, float)):
        raise DecodeError(f"the claim '{name}' is not a number")
    return value


def _check_times(claims: dict[str, object], leeway: float) -> None:
    now = time.time()
    if _seconds(claims, "exp", float("inf")) <= now - leeway:
        raise ExpiredSignatureError("the token has expired")
    if _seconds(claims, "nbf", 0) > now + leeway:
        raise ImmatureSignatureError("the token is not yet valid")


def _check_parties(claims: dict[str, object], audience: str | None, issuer: str | None) -> None:
    meant_for = claims.get("aud")
    if audience not in (meant_for if meant_for and isinstance(meant_for, list) else [meant_for]):
        raise InvalidAudienceError("the token is for another audience")
    if issuer is not None and claims.get("iss") != issuer:
        raise InvalidIssuerError("the token is from another issuer")


def _parts(token: str | bytes) -> list[bytes]:
    parts = (token.encode() if isinstance(token, str) else token).split(b".")
    if len(parts) != 3:
        raise DecodeError("a token has three parts")
    return parts


def _signature(part: bytes) -> bytes:
    """Empty, and so wrong, unless the text is the one spelling of its bytes."""
    try:
        signature = _from_base64(part)
    except ValueError:
        return b""
    return signature if _to_base64(signature) == part else b""


def get_unverified_header(token: str | bytes) -> dict[str, object]:
    """For choosing a key by `kid`. Anyone may have written what it returns."""
    return _unpack(_parts(token)[0])


def decode(
    token: str | bytes,
    key: str | bytes,
    algorithms: list[str] | tuple[str, ...] = ("HS256",),
    *,
    audience: str | None = None,
    issuer: str | None = None,
    leeway: float = 0,
) -> dict[str, object]:
    """Return the claims, or raise an InvalidTokenError. No check can be turned off."""
    parts = _parts(token)
    header = _unpack(parts[0])
    if header.get("alg") not in list(algorithms):
        raise InvalidAlgorithmError("the token's algorithm is not among those allowed")
    if not _algorithms.verify(parts[0] + b"." + parts[1], key, header["alg"], _signature(parts[2])):
        raise InvalidSignatureError("the signature does not match")
    if "crit" in header:
        raise InvalidTokenError("the token needs an extension")
    claims = _unpack(parts[1])
    _check_times(claims, leeway)
    _check_parties(claims, audience, issuer)
    return claims
