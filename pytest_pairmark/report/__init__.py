"""What people look at: the report, the receipt, the Markdown summary and the live page."""
