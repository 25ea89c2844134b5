rules:
  unpinned-uses:
    config:
      policies:
        # The examples cannot name the commit that holds them.
        "OWNER/defectbot/*": ref-pin
        "*": hash-pin
