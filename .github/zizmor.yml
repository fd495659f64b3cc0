rules:
  unpinned-uses:
    config:
      policies:
        # A placeholder in the templates, for which no commit exists yet.
        OWNER/gatekeeper/*: ref-pin
        "*": hash-pin
  dangerous-triggers:
    # These workflows read a pull request as data, and check out or run none of it.
    ignore: [default.yml, gatekeeper.yml, evaluate-predictions.yml, sharded.yml]
