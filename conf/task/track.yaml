module: fhgbench.tasks.track
uses: [dataset, tracker, detector, published]
