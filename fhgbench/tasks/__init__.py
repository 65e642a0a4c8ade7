"""One module per task. Each has ``run_task(config, workspace, run_directory)``, which returns record fields."""
