"""The report, the page of standings and the receipts."""
