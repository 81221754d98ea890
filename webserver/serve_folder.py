"""The main.py of `lionpy serve`, which puts the user's folder at /rom/site."""

from static_site import Site

app = Site("/rom/site")
app.run(port=80)
