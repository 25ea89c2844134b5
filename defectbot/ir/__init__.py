"""C and C++ functions lowered to one graph of steps over places."""
