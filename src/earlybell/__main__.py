from earlybell.cli.main import app

app(prog_name="earlybell")
