"""One reader for tables and logs, as CSV, xlsx or a DataFrame."""
