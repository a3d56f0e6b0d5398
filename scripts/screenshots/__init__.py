"""Takes the pictures in docs/images from real servers, with real work and no altered figures."""
