"""jwt with key pairs, against OpenSSL by way of `cryptography`; and pbkdf2_hmac."""

import base64
import hashlib
import hmac
import json
from datetime import datetime

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, padding, rsa, utils
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    PublicFormat,
)

from tests.support.oracle import assert_as_cpython
from tests.support.seeds import seed_for, seeded
from tests.support.tiers import rounds

CURVES = {"ES256": ec.SECP256R1, "ES384": ec.SECP384R1, "ES512": ec.SECP521R1}
OUTCOME = """
import jwt
def outcome(call, *arguments):
    try:
        return call(*arguments)
    except jwt.PyJWTError as error:
        return type(error).__name__
"""


def packed(data):
    data = data if isinstance(data, bytes) else json.dumps(data).encode()
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def private_pem(key, form=PrivateFormat.PKCS8):
    return key.private_bytes(Encoding.PEM, form, NoEncryption()).decode()


def public_pem(key):
    return key.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo).decode()


class Pair:
    def __init__(self, algorithm):
        self.algorithm, self.hash = algorithm, getattr(hashes, "SHA" + algorithm[2:])()
        self.curve = CURVES.get(algorithm)
        if self.curve:
            self.key, self.scheme = ec.generate_private_key(self.curve()), [ec.ECDSA(self.hash)]
            self.number_bytes = -(-self.curve.key_size // 8)
        else:
            self.key = rsa.generate_private_key(65537, 2048)
            self.scheme = [padding.PKCS1v15(), self.hash]
        self.public = public_pem(self.key)

    def certificate(self):
        name = x509.Name.from_rfc4514_string("CN=signer")
        dates = datetime(2020, 1, 1), datetime(2090, 1, 1)
        builder = x509.CertificateBuilder(name, name, self.key.public_key(), 1, *dates)
        return builder.sign(self.key, self.hash).public_bytes(Encoding.PEM).decode()

    def token(self, claims):
        signed = packed({"alg": self.algorithm, "kid": "one"}) + "." + packed(claims)
        signature = self.key.sign(signed.encode(), *self.scheme)
        if self.curve:
            numbers = utils.decode_dss_signature(signature)
            signature = b"".join(each.to_bytes(self.number_bytes) for each in numbers)
        return f"{signed}.{packed(signature)}"

    def check(self, token):
        signed, _, part = token.rpartition(".")
        signature = base64.urlsafe_b64decode(part + "==")
        if self.curve:
            assert len(signature) == 2 * self.number_bytes
            halves = signature[: self.number_bytes], signature[self.number_bytes :]
            signature = utils.encode_dss_signature(*map(int.from_bytes, halves))
        self.key.public_key().verify(signature, signed.encode(), *self.scheme)


@pytest.mark.quick_cases(1)
@pytest.mark.parametrize("algorithm", ["ES256", "RS256", "ES384", "ES512", "RS384", "RS512"])
def test_tokens_pass_both_ways(board, algorithm):
    pair = Pair(algorithm)
    board.execute(OUTCOME + f"token = {pair.token({'a': 'é'})!r}")
    for form in (PrivateFormat.PKCS8, PrivateFormat.TraditionalOpenSSL):
        pair.check(board.value(f"jwt.encode({{}}, {private_pem(pair.key, form)!r}, {algorithm!r})"))
    from_windows = "\ufeff" + pair.public.replace("\n", "\r\n")
    for key in (pair.public, pair.certificate(), private_pem(pair.key), from_windows):
        assert board.value(f"jwt.decode(token, {key.encode()}, [{algorithm!r}])") == {"a": "é"}
    stranger = f"outcome(jwt.decode, token, {Pair(algorithm).public!r}, [{algorithm!r}])"
    assert board.value(stranger) == "InvalidSignatureError"
    assert board.value("jwt.get_unverified_header(token)['kid']") == "one"


def test_a_token_cannot_choose_what_its_key_means(board):
    pair, other = Pair("ES256"), Pair("ES384")
    signed = packed({"alg": "HS256"}) + "." + packed({})
    forged = signed + "." + packed(hmac.digest(pair.public.encode(), signed.encode(), "sha256"))
    every = ["HS256", "ES256", "ES384", "RS256", "none"]
    good = pair.token({})
    cases = [
        (forged, pair.public, every, "KeyMismatchError"),
        (forged, pair.public, ["ES256"], "InvalidAlgorithmError"),
        (good, "a secret", every, "KeyMismatchError"),
        (other.token({}), pair.public, every, "KeyMismatchError"),
        (packed({"alg": "RS256"}) + ".e30.AA", pair.public, every, "KeyMismatchError"),
        (packed({"alg": "none"}) + ".e30.", pair.public, every, "InvalidAlgorithmError"),
        (
            good.rpartition(".")[0] + "." + packed(bytes(64)),
            pair.public,
            every,
            "InvalidSignatureError",
        ),
        (good + "=", pair.public, every, "InvalidSignatureError"),
        (pair.token({"exp": 5}), pair.public, every, "ExpiredSignatureError"),
    ]
    board.execute(OUTCOME)
    got = board.value(f"[outcome(jwt.decode, *case[:3]) for case in {cases}]")
    assert got == [case[3] for case in cases]


@pytest.mark.long
def test_a_key_that_will_not_do_is_explained(board):
    cases = [
        (private_pem(rsa.generate_private_key(65537, 1024)), "RS256", "at least 2048 bits"),
        (private_pem(ed25519.Ed25519PrivateKey.generate()), "ES256", "Ed25519 keys are not"),
        (Pair("ES256").public, "ES256", "it is a public key"),
        ("/data/key.pem", "ES256", "the text of a key in PEM"),
    ]
    for key, algorithm, complaint in cases:
        code = f"try:\n jwt.encode({{}}, {key!r}, {algorithm!r})\n"
        assert complaint in board.execute(
            f"import jwt\n{code}except jwt.InvalidKeyError as e: print(e)"
        )


@pytest.mark.long
@pytest.mark.parametrize("algorithm", ["ES256", "RS256"])
def test_no_altered_token_passes(board, algorithm):
    pair = Pair(algorithm)
    board.execute(f"""
        import jwt, random
        random.seed({seed_for("tokens")})
        token, key = {pair.token({"a": 1}).encode()}, {pair.public!r}
        for _ in range({rounds(40, 200)}):
            at = random.randrange(len(token))
            put = random.choice([b"", b"A", b"_", b".", b"=", b"AAAA", random.randbytes(1)])
            altered = token[:at] + put + token[at + random.choice([0, 1, 1, 4, 999]) :]
            try:
                jwt.decode(altered, key, ["HS256", "ES256", "RS256"])
                assert altered == token, altered
            except jwt.InvalidTokenError:
                pass
    """)


def test_pbkdf2_gives_cpythons_key(board):
    call = "hashlib.pbkdf2_hmac('sha256', b'password', b'salt', 100, dklen=40)"
    board.execute("import hashlib")
    assert board.value(call) == eval(call, {"hashlib": hashlib})


@pytest.mark.long
def test_pbkdf2_agrees_with_cpython(script):
    chance = seeded("pbkdf2")
    cases = [
        (name, chance.randbytes(size), chance.randbytes(size % 40), chance.randint(1, 50), length)
        for name in ("md5", "sha1", "sha224", "SHA256", "sha384", "sha512")
        for size, length in ((0, None), (9, 1), (200, 150))
    ]
    cases += [("sha1", b"", b"", 0, None), ("sha1", b"", b"", 1, 0), ("sha1", "a", b"", 1, None)]
    cases += [("sha1", b"", b"", 2**31, None), ("sha1", b"", b"", 1.0, None)]
    code = "import hashlib\ndef compute(*given):\n"
    code += "    return hashlib.pbkdf2_hmac(*given[:3], iterations=given[3], dklen=given[4])"
    assert_as_cpython(script, code, cases)


def test_the_text_of_a_private_key_can_still_be_a_shared_secret(board):
    secret = private_pem(Pair("ES256").key)
    board.execute("import jwt")
    signed, _, signature = board.value(f"jwt.encode({{}}, {secret!r})").rpartition(".")
    assert signature == packed(hmac.digest(secret.encode(), signed.encode(), "sha256"))
