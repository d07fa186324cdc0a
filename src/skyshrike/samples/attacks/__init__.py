"""Attacks with their victims' answers, each beside the harmless traffic that is most like it."""
