"""The networks of the two papers, as published."""
