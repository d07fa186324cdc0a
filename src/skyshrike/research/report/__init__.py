"""Self-contained HTML pages. page.py, page.html and page.css know nothing of their subject."""
