"""`task=layout`: whole pages to validated blocks and Markdown."""
