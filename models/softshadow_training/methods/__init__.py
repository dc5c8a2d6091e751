"""How each family of architectures learns. The trainer knows them only as `method.Method`."""
