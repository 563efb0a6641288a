"""What the pages share, and a folder of widgets for each page."""
