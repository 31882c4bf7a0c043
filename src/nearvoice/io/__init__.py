"""File I/O: audio readers and writers, the remuxer, tables and versioned documents."""
