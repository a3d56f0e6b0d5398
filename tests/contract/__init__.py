"""The public surface as it was released at commit 46dab81.

These tests fail when a part of it goes or changes type, and pass when something is added. So mend
the code, not the lists. They import nothing private, so that the code can move freely.
"""
