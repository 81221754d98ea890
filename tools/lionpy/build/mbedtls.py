"""The parts of mbedTLS that micropython-port/tls/mbedtls_options.h turns on."""

from pathlib import Path

from lionpy.build.sources import source

PARTS = """
    aes asn1parse asn1write base64 bignum bignum_core chacha20 chachapoly cipher cipher_wrap
    constant_time ecdh ecdsa ecp ecp_curves error gcm hkdf md md5 oid pem pk pk_ecc pk_wrap pkcs5
    pkparse platform_util poly1305 psa_crypto psa_crypto_aead psa_crypto_cipher psa_crypto_client
    psa_crypto_driver_wrappers_no_static psa_crypto_ecp psa_crypto_hash psa_crypto_mac
    psa_crypto_rsa psa_crypto_slot_management psa_util rsa rsa_alt_helpers sha1 sha256 sha512
    ssl_ciphersuites ssl_client ssl_msg ssl_ticket ssl_tls ssl_tls12_client ssl_tls12_server
    ssl_tls13_client ssl_tls13_generic ssl_tls13_keys ssl_tls13_server x509 x509_crt
""".split()


def sources() -> list[Path]:
    return [source("mbedtls") / f"library/{name}.c" for name in PARTS]


def flags() -> list[str]:
    options = '-DMBEDTLS_CONFIG_FILE="micropython-port/tls/mbedtls_options.h"'
    return [f"-isystem{source('mbedtls')}/include", options]
