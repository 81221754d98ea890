"""`lionpy keygen` and `lionpy deploy`: signed updates of running boards."""
