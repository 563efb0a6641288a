"""The widgets of the Chains page."""
