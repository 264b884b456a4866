"""Read CSV files and workbooks into tables."""
