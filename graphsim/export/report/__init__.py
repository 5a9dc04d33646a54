"""`report.html`: one page that leads with the answer, and works offline."""
