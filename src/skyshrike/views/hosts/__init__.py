"""The `hosts` view: contacts counted in sliding windows, for each source and each target.

Detectors use the same tracker under narrower scopes, such as one source's probes of one target.
"""
