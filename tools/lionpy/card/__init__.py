"""A card that U-Boot boots: its partitions, its boot script, and the signed image in its slot."""
