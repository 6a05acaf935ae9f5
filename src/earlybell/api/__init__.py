"""The public functions, a module for each command.

Each reads its inputs, analyses them, and returns a result.

An input is a path to a file, folder or zip archive, a pandas or Polars frame, a list of those, or
the tables that `read` returned. All but `forecast` take the reading options of `ReadOptions` as
keywords. Input that the user must fix raises `InputError`.
"""
