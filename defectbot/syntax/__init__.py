"""From the bytes of a file to one syntax tree per function and configuration."""
