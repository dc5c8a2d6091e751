"""Makes the graphs that ship with the package, from the networks' one definition in torch."""
