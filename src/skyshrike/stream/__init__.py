"""Any number of captures to one stream of packet batches, in time order."""
