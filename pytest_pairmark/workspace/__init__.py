"""The base, the trees made from it, and the patches taken from them."""
