"""Association rules between the design of a cipher and its cost."""
