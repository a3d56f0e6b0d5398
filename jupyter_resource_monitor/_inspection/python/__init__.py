"""The code that runs inside a Python kernel. Its source is sent there with each request.

So it must work on Python 3.8, import only the standard library and its own siblings, and never call
anything that the user's classes could override, such as `len`, `isinstance` or an attribute.
"""
