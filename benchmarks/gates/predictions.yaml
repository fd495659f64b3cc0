gates:
  model:
    locked: true
    runs: runs/*/run.json
    tables:
      candidate: {path: "{run}/predictions.csv"}
    metrics:
      auc: {compute: roc_auc, label: y, score: p}
      log_loss: {compute: log_loss, label: y, score: p}
      brier: {compute: brier, label: y, score: p}
      accuracy: {compute: accuracy, label: y, score: p}
    rules:
      quality:
        bounds:
          auc: {min: 0.8}
