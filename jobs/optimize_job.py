from archml.cli.main import run_job

run_job("optimize")
