"""The parts of mbedTLS that micropython-port/tls/mbedtls_options.h turns on."""

from pathlib import Path

from lionpy.build.sources import source

PARTS = """
    aes aesce asn1parse asn1write base64 bignum bignum_core chacha20 chachapoly cipher cipher_wrap
    constant_time ecdh ecdsa ecp ecp_curves error gcm hkdf md md5 oid pem pk pk_ecc pk_wrap pkcs5
    pkparse platform_util poly1305 psa_crypto psa_crypto_aead psa_crypto_cipher psa_crypto_client
    psa_crypto_driver_wrappers_no_static psa_crypto_ecp psa_crypto_hash psa_crypto_mac
    psa_crypto_rsa psa_crypto_slot_management psa_util rsa rsa_alt_helpers sha1 sha256 sha512
    ssl_ciphersuites ssl_client ssl_msg ssl_ticket ssl_tls ssl_tls12_client ssl_tls12_server
    ssl_tls13_client ssl_tls13_generic ssl_tls13_keys ssl_tls13_server x509 x509_crt
""".split()
EVEREST = "3rdparty/everest"  # its verified X25519
EVEREST_MASKS = "FStar_UInt64_FStar_UInt32_FStar_UInt16_FStar_UInt8.c"


def sources() -> list[Path]:
    names = [f"library/{name}.c" for name in PARTS]
    names += [f"{EVEREST}/library/Hacl_Curve25519.c", f"{EVEREST}/library/kremlib/{EVEREST_MASKS}"]
    return [source("mbedtls") / name for name in names]


def flags() -> list[str]:
    options = '-DMBEDTLS_CONFIG_FILE="micropython-port/tls/mbedtls_options.h"'
    folders = ["include", f"{EVEREST}/include/everest"]
    return [*(f"-isystem{source('mbedtls') / folder}" for folder in folders), options]


def flags_by_file() -> dict[str, list[str]]:
    """Some calls go to curves.c and gcm.c in micropython-port/tls."""
    curves = [f"-Dmbedtls_ecp_mul{end}=tls_curve_multiply{end}" for end in ("", "_restartable")]
    gcm = [f"-Dmbedtls_gcm_{call}=tls_gcm_{call}" for call in ("crypt_and_tag", "auth_decrypt")]
    return {
        **dict.fromkeys(("ecdh.c", "ecdsa.c", "psa_crypto_ecp.c"), curves),
        "cipher.c": gcm,
        EVEREST_MASKS: [f"-isystem{source('mbedtls')}/{EVEREST}/include/everest/kremlib"],
    }
