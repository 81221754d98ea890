"""PyJWT's names."""


class PyJWTError(Exception):
    pass


class InvalidKeyError(PyJWTError):
    pass


class InvalidTokenError(PyJWTError):
    pass


class DecodeError(InvalidTokenError):
    pass


class InvalidSignatureError(DecodeError):
    pass


class InvalidAlgorithmError(InvalidTokenError):
    pass


class ExpiredSignatureError(InvalidTokenError):
    pass


class ImmatureSignatureError(InvalidTokenError):
    pass


class KeyMismatchError(InvalidKeyError, InvalidAlgorithmError):
    """Not PyJWT's. A token chooses its algorithm, so this is as much its fault as the key's."""


class InvalidAudienceError(InvalidTokenError):
    pass


class InvalidIssuerError(InvalidTokenError):
    pass
