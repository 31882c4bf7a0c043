"""Cross-validation and its reports."""
