"""`cipherhop bench`: the cost of each primitive alone, on this machine."""
