"""Trained models, one folder each, shipped as package data."""
