"""Finds the C and C++ defects that a change introduces."""
