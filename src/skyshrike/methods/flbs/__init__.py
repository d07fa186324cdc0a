"""FLBS: fuzzy clusters, a lion-tuned naive Bayes model for each, and their combination."""
