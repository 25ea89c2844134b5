"""One solver and the analyses that run on it. Nothing here knows tree-sitter or C."""
