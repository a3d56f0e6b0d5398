"""What a release promises: all that its user docs show works, and all that it stored opens.

The release is commit 211873d. When one of these tests fails, mend the code and not the test.
"""
