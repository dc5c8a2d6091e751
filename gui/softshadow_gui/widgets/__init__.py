"""What the app shows, and how it takes input."""
