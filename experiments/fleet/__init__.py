"""`cipherhop run fleet`: many simulated devices on one real gateway and fog node."""
