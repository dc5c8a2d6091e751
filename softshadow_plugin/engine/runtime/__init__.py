"""Weights, graphs and the back ends that run them."""
