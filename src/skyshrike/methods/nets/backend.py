"""JAX and optax, which only training needs."""

from skyshrike.errors import InputError

try:
    import jax
    import jax.numpy as jnp
    import optax
except ImportError as error:
    raise InputError(
        "training a net needs JAX, in the extra skyshrike[nets]; "
        "in skyshrike's folder, run: pip install '.[nets]'"
    ) from error

__all__ = ["jax", "jnp", "optax"]
