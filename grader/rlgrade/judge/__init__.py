"""The trusted side: runs the checks against student code and scores them."""
