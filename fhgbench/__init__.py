"""A benchmark harness for face and head gesture recognition.

``fhgbench.analyze(input, output)`` converts recordings to timed gesture events, and
``fhgbench.cross_validate`` evaluates a method on a corpus. ``__init__.pyi`` lists the public API.
"""

import lazy_loader

__version__ = "0.1.0"

# Eager imports would delay every command, and add the source of every module to every cache key.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
