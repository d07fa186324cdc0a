"""Measuring methods: metrics, splits, comparisons, and the papers' own protocols."""
