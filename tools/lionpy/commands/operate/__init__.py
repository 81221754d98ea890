"""`lionpy status`, `logs`, `shell` and `trust`: looking after boards over the network."""
