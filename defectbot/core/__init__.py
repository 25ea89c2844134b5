"""The data that passes between the stages, and the protocols they meet through."""
