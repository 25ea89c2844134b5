"""Works out from a function's graph what its callers may rely on."""
