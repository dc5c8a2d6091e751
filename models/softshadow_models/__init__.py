"""The networks and the shipped weights. Only `checkpoint` and `bases` can be imported without torch."""
