"""Particle swarm (Kennedy and Eberhart 1995), with the usual constriction coefficients."""

import numpy as np

from skyshrike.optimisers.swarm import Rounds, Swarm

INERTIA = 0.7298
PULL = 1.49618
MOST_SPEED = 0.2


class ParticleSwarm(Swarm):
    """Each particle is pulled toward its own best point and the swarm's."""

    def _search(self) -> Rounds[None]:
        particles = yield self._scattered(self.population)
        own_points, own_losses = particles
        velocities = np.zeros_like(own_points)
        while True:
            velocities *= INERTIA
            for target in (own_points, self.best_x):
                velocities += PULL * self._scattered(self.population) * (target - particles.points)
            velocities = velocities.clip(-MOST_SPEED, MOST_SPEED)
            particles = yield particles.points + velocities
            is_better = particles.losses < own_losses
            own_points = np.where(is_better[:, np.newaxis], particles.points, own_points)
            own_losses = np.minimum(particles.losses, own_losses)
