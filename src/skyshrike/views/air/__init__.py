"""What attacks on a radio link leave behind: dismissals, invented networks, twins and rivals."""
