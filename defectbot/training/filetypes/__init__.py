"""The corpus, training and evaluation of the language classifier."""
