module: fhgbench.tasks.repeat
uses: [input]
