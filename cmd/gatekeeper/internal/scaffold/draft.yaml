# Gates define the bounds that a change must meet before it may merge.
#
# This gate is a draft, so it is not enforced yet. Set your files, columns and
# bounds, test them with `gatekeeper score model`, then set `locked: true`. Once the lock
# has merged, the gate changes only by an amendment.
#
# For a gate that allows for sampling noise, delete this file and run `gatekeeper init --from FILE`.
gates:
  model:
    locked: false
    tables:
      # Frozen with the gate, so that a change cannot modify the rows or labels.
      real: {path: labels.csv} # columns id and y
      # Each change replaces this file with new predictions.
      candidate: {path: predictions.csv, same_rows: {as: real, keys: [id]}} # columns id and p
      # The base branch's version of the same file.
      main: {path: predictions.csv, at: base, same_rows: {as: real, keys: [id]}}
    metrics:
      auc: {compute: roc_auc, label: y, score: p}
      main_auc: {compute: roc_auc, table: main, label: y, score: p}
      change: {compute: formula, expression: auc - main_auc}
      # A metric with no bound is reported and does not affect the verdict.
      calibration: {compute: ece, label: y, score: p}
    rules:
      quality:
        bounds:
          auc: {min: 0.9} # limits the cumulative decrease
          change: {min: -0.005} # limits the decrease per change
