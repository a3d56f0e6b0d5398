"""The IPython extension, with which a kernel on another machine reports its own figures."""
