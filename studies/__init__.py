"""The versioned studies. Run one with `python -m studies.run study=NAME`."""
