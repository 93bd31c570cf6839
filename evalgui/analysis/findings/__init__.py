"""Checks that qualify the results, such as class imbalance or a reversed score."""
