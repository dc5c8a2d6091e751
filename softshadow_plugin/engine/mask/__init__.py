"""From the networks' answers and the user's prompts to soft masks."""
