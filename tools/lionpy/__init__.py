"""The host command: system file, checked model, graph of PDs, image, run."""
