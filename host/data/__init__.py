"""Users' files: pictures, tables and their labels."""
