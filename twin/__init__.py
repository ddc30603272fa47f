"""The digital twin: people, scenes, renderers, sensors and simulated devices."""
