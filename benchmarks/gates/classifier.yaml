gates:
  classifier:
    locked: true
    runs: runs/earnings/*/run.json
    seeds: 0..4
    tables:
      real: {path: "data/real-{seed}.csv"}
      candidate: {path: "{run}/candidate-{seed}.csv", same_rows: {as: real, keys: [person_id, year]}}
    views:
      pairs: {id: person_id, period: year, step: 2, window: 2, values: [earnings], covariates: [age], weight: weight}
      runs: {id: person_id, period: year, step: 2, window: 3, values: [earnings], covariates: [age], weight: weight}
    metrics:
      pairs_c2st: {compute: c2st_auc, view: pairs, sklearn: "1.8"}
      runs_c2st: {compute: c2st_auc, view: runs, sklearn: "1.8"}
    rules:
      classifier:
        bounds:
          pairs_c2st: {max: 0.554}
