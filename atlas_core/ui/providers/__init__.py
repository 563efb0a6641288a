"""The widgets of the Providers page."""
