"""What a vehicle's GPS reports, held against everything else that the vehicle knows."""
