module: fhgbench.tasks.fetch
uses: [dataset]
