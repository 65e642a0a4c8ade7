module: fhgbench.tasks.table
uses: [table, dataset, protocol, tracker, detector, published] # and what the table itself uses
