"""What nbgrader_config.py plugs into the nbgrader commands."""
