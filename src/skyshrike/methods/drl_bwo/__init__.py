"""DRL-BWO: a residual deep belief network, tuned by black widow optimisation."""
