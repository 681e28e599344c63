"""Assessing a folder of homes, on the local cores or a Dask cluster, and ranking them."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
