gates:
  meanings:
    locked: true
    runs: runs/*/run.json
    metrics:
      shift:
        compute: drift
        vectors: "{run}/vectors-{year}.npy"
        counts: "{run}/counts-{year}.npy"
        dispersion: "{run}/dispersion-{year}.npy"
        items: "{run}/items.txt"
        anchor: {year: 2018}
        by: {year: 2019..2021, item: [w0, w1, w2]}
    rules:
      stable:
        bounds:
          shift.max_z: {max: 2}
