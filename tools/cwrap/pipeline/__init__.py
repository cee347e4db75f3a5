"""The plugin API, the wrapper plan that plugins fill in, and the driver that runs them."""
