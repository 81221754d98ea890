"""What U-Boot's own device tree must hold: the public key, and under QEMU, no prompt."""

from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import load_der_public_key

from lionpy.card.signed_image import ALGORITHM, KEY_NAME
from lionpy.card.tools import run_dtc
from lionpy.places import scratch
from lionpy.system.card_layout import card_settings
from lionpy.system.model import System

_WORD = 2**32
# With bootsecure, U-Boot runs that one command at once, and never offers its prompt. Where that is
# its standard boot, it then looks for a script, and for nothing of EFI's.
_CONFIG = """/ {
    config { bootcmd = "boot"; bootsecure = <1>; };
    bootstd { compatible = "u-boot,boot-std"; script { compatible = "u-boot,script"; }; };
};
"""


def key_source(public: bytes) -> str:
    """U-Boot wants the constants of Montgomery's multiplication worked out for it."""
    key = load_der_public_key(public)
    assert isinstance(key, rsa.RSAPublicKey)
    numbers, bits = key.public_numbers(), key.key_size
    return f"""/ {{
    signature {{
        key-{KEY_NAME} {{
            required = "conf";
            algo = "{ALGORITHM}";
            key-name-hint = "{KEY_NAME}";
            rsa,num-bits = <{bits}>;
            rsa,exponent = /bits/ 64 <{numbers.e}>;
            rsa,n0-inverse = <{-pow(numbers.n, -1, _WORD) % _WORD:#x}>;
            rsa,modulus = [{numbers.n.to_bytes(bits // 8).hex()}];
            rsa,r-squared = [{pow(2, 2 * bits, numbers.n).to_bytes(bits // 8).hex()}];
        }};
    }};
}};
"""


def qemu_tree(system: System) -> bytes:
    """For QEMU's -dtb."""
    assert system.board.card
    public = card_settings(system).boot_key
    parts = [
        "/dts-v1/;",
        system.board.card.qemu_tree,
        _CONFIG,
        key_source(public) if public else "",
    ]
    with scratch() as folder:
        (folder / "tree.dts").write_text("\n".join(parts))
        run_dtc(folder, "-o", "tree.dtb", "tree.dts")
        return (folder / "tree.dtb").read_bytes()
