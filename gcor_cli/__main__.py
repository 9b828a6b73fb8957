from gcor_cli.cli.main import run

run()
