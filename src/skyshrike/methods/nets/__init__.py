"""What the neural methods share. `layers` and `predictor` need NumPy alone; the rest use JAX."""
