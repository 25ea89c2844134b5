"""What is installed."""


def installed_version(package: str) -> str:
    # Late, because the import takes longer than checking a small commit.
    from importlib.metadata import PackageNotFoundError, version

    try:
        return version(package)
    except PackageNotFoundError:
        return "(not installed)"
