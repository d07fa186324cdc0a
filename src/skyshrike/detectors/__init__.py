"""Views to evidence. One detector a file, with its belief rules beside it."""
