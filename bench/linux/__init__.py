"""The Linux guest that lionpy is compared with."""
