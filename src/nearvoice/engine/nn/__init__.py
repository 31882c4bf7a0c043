"""Neural-network kernels: input features, quantised layers and the models built from them."""
