"""Arguments in; one library call, one renderer, one write and one exit code out.

Nothing heavy is imported until a command runs, so `--help` is quick.
"""
