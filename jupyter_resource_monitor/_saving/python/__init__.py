"""The code that runs inside a Python kernel. Its source is sent there with each request.

So it must work on Python 3.8, and import only the standard library, cloudpickle, its own siblings
and those of `_inspection/python`.
"""
