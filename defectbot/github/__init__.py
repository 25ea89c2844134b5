"""The pull-request bot. It reads the change from git's objects, and never runs or checks out its code."""
