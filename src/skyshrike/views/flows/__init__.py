"""The `flows` view: a row for each two-way conversation between two ports."""
