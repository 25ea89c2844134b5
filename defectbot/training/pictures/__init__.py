"""Draws code and other pictures, and fits the network that reads them."""
