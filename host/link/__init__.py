"""The driver, and the pipes that it talks through."""
