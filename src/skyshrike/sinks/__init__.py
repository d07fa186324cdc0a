"""Incidents, summaries and tables to terminals and files."""
