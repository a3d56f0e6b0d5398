"""The pages. The service renders them whole, and a small script fetches them again."""
