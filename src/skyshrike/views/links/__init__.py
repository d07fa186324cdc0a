"""The `links` view: a row for each few seconds heard between two stations, IP or 802.11.

It looks for what drone links share: small packets on their own clock one way, video the other.
"""
