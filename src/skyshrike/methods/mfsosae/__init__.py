"""MFSOSAE-ID: moth feature selection and a firefly-tuned stacked autoencoder."""
