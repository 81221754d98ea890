"""`--watch`: puts each saved file on the running board."""
