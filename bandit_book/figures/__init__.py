"""A figure's files: their sizes, the record in each, and how two of them are compared."""
