"""Ranks files by their risk of a defect: encoders times classifiers, learnt from a repository's history."""
