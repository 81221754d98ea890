"""The main.py of `lionpy serve`. The site is its NFS export or disk, or else a folder of /rom."""

import config
from static_site import Site

app = Site("/rom/site" if config.base_dir == "/rom" else config.base_dir)
app.run(port=80)
