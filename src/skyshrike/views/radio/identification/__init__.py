"""What drones broadcast about themselves: one scheme a file, all into the same record."""
