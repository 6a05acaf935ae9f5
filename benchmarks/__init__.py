"""Every figure in the docs: python -m benchmarks DATA_FOLDER"""
