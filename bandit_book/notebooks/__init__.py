"""Finding, reading and running notebooks: the book's chapters, and a reader's own."""
