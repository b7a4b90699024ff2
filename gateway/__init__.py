"""The edge node: it opens, analyses and re-encrypts."""
