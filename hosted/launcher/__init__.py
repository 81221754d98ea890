"""The hosted kernel: runs a Microkit system description as Linux processes beside QEMU."""
