"""A seeded soak of the library and the gateway against providers that fail in every known way."""
