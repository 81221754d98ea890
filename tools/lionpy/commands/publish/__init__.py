"""`lionpy publish`: a folder of signed updates, for any static server to give to boards."""
