"""The learners. Each has a light half that infers, and an estimator that trains it."""
