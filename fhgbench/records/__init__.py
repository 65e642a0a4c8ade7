"""Run directories, their migrations, and MLflow."""
